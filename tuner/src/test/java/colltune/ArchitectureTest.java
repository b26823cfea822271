package colltune;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.toCollection;
import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Collective;
import colltune.execute.Cluster;
import colltune.probe.Plan;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
    private static final JavaClasses CODE = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("colltune");

    @Test
    void packagesHaveNoCycles() {
        slices().matching("colltune.(*)..").should().beFreeOfCycles().check(CODE);
    }

    /** Each package, and those that it may use beside algorithms, rules and model. */
    @ParameterizedTest
    @CsvSource({
        "model,stats",
        "probe,",
        "decide,stats",
        "execute,stats probe decide",
        "launch,probe execute",
        "scheduler,probe launch",
        "platform,probe execute launch scheduler",
        "importer,",
        "store,importer launch",
        "application,launch importer store",
        "compare,stats decide execute launch platform importer store diagnose application",
        "report,stats decide store launch",
        "diagnose,stats probe decide execute launch scheduler platform store",
        "tune,stats decide execute launch scheduler platform importer store report",
        "site,stats decide execute launch scheduler platform store report tune"
    })
    void aPackageUsesOnlyWhatLiesBelowIt(String name, String allowed) {
        Set<String> below = Set.of(
                (name + " algorithms rules" + (name.equals("model") ? " " : " model ") + Objects.toString(allowed, ""))
                        .strip()
                        .split(" ", -1));
        assertThat(uses(name)).isSubsetOf(below);
    }

    @Test
    void theLowestPackagesUseNextToNothing() {
        assertThat(uses("algorithms")).containsExactly("algorithms");
        assertThat(uses("rules")).containsExactly("algorithms", "rules");
        assertThat(uses("stats")).containsExactly("stats");
    }

    private static Set<String> uses(String name) {
        return CODE.stream()
                .filter(type -> type.getPackageName().equals("colltune." + name))
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .map(dependency ->
                        dependency.getTargetClass().getBaseComponentType().getPackageName())
                .filter(used -> used.startsWith("colltune."))
                .map(used -> used.substring("colltune.".length()))
                .collect(toCollection(TreeSet::new));
    }

    @Test
    void decisionsNeedNoFileAndNoClock() {
        noClasses()
                .that()
                .resideInAnyPackage("colltune.algorithms", "colltune.stats", "colltune.decide")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("java.io..", "java.nio..", "java.time..")
                .orShould()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .check(CODE);
    }

    @Test
    void ranksLoadNoLibrary() {
        classes()
                .that()
                .resideInAPackage("colltune.probe")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage("colltune..", "java..", "com.sun.management", "org.jspecify..")
                .check(CODE);
    }

    @Test
    void onlyTheExecutorLaunches() throws NoSuchMethodException {
        // A rule that names a method which has gone could never fail.
        for (Method method : List.of(
                Cluster.class.getMethod("start", Cluster.Launch.class),
                Cluster.LiveJob.class.getMethod("ask", Plan.class, double.class, Consumer.class))) {
            assertThat(CODE.stream()
                            .filter(type -> !type.isAssignableTo(method.getDeclaringClass()))
                            .flatMap(type -> type.getCodeUnitAccessesFromSelf().stream())
                            .filter(call -> call.getName().equals(method.getName())
                                    && call.getTargetOwner().isAssignableTo(method.getDeclaringClass()))
                            .map(call -> call.getOriginOwner().getSimpleName()))
                    .as("the callers of %s", method)
                    .containsOnly("Executor");
        }
    }

    @Test
    void onlyTheProbeTouchesMpiAndOnlyTheCommandsTouchPicocli() {
        noClasses()
                .that()
                .resideOutsideOfPackage("colltune.probe")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("java.lang.foreign..")
                .check(CODE);
        noClasses()
                .that()
                .resideOutsideOfPackage("colltune.cli")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("picocli..", "colltune.cli")
                .check(CODE);
    }

    @Test
    void decisionsAndReportsNameNoCollective() {
        for (Collective collective : Collective.BLOCKING) {
            noClasses()
                    .that()
                    .resideInAnyPackage("colltune.decide", "colltune.report")
                    .should()
                    .accessField(Collective.class, collective.name())
                    .check(CODE);
        }
    }
}
