package colltune;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import colltune.algorithms.Collective;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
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

    @ParameterizedTest
    @CsvSource({
        "algorithms,",
        "rules,algorithms",
        "probe,algorithms",
        "measure,algorithms rules probe",
        "fit,algorithms rules probe measure",
        "campaign,algorithms rules probe measure fit",
        "verify,algorithms rules probe measure fit",
        "launch,algorithms rules probe measure"
    })
    void lowerPackagesUseOnlyWhatLiesBelow(String name, String allowed) {
        String[] packages = Stream.concat(
                        Stream.of((name + " " + Objects.toString(allowed, ""))
                                        .strip()
                                        .split(" ", -1))
                                .map(each -> "colltune." + each),
                        Stream.of(
                                "java..",
                                "org.jspecify..",
                                name.equals("rules") ? "com.fasterxml.." : "java..",
                                Set.of("fit", "campaign").contains(name) ? "org.apache.commons.math3.." : "java.."))
                .toArray(String[]::new);
        classes()
                .that()
                .resideInAPackage("colltune." + name)
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(packages)
                .check(CODE);
    }

    @Test
    void algorithmsAndTheFitDoNoInputOrOutput() {
        noClasses()
                .that()
                .resideInAnyPackage("colltune.algorithms", "colltune.fit")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("java.io..", "java.nio..")
                .check(CODE);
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
    void theCampaignTheFitAndTheReportNameNoCollective() {
        for (Collective collective : Collective.values()) {
            noClasses()
                    .that()
                    .resideInAnyPackage("colltune.campaign", "colltune.fit", "colltune.report")
                    .should()
                    .accessField(Collective.class, collective.name())
                    .check(CODE);
        }
    }
}
