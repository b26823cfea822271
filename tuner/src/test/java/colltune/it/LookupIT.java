package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.BuiltInTable;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Owner;
import colltune.diagnose.Explainer;
import colltune.execute.Executor;
import colltune.execute.Reading;
import colltune.model.Shape;
import colltune.probe.Contender;
import colltune.probe.Rules;
import colltune.probe.Task;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.testing.Cli;
import colltune.testing.Mpi;
import colltune.testing.Result;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What colltune believes about Open MPI's decisions, against what Open MPI does. */
class LookupIT {
    private static final Shape FOUR = new Shape(4, 0);
    private static final List<Long> SIZES = List.of(16L, 28L, 32L, 36L, 60L, 64L, 68L, 100L, 124L, 128L, 400L);

    @TempDir
    Path folder;

    private static Task witness(int ranks, long bytes, boolean commutative, Choice choice) {
        return new Task.Witness(
                Collective.ALLREDUCE, ranks, bytes, Datatype.INT, commutative, new Contender.Forced(choice));
    }

    /** A call that fails has the fingerprint -1. */
    private static Map<Task, Double> fingerprints(Mpi mpi, Shape shape, McaSet mca, List<? extends Task> tasks)
            throws IOException {
        return mpi.executor(Datatype.INT).launch("test", shape, mca, tasks, Executor.NO_DEADLINE).stream()
                .collect(Collectors.toMap(
                        Reading::task, reading -> reading.ok() ? reading.value() : -1, (first, _) -> first));
    }

    private static List<Task.Witness> everywhere(Contender contender) {
        return IntStream.of(2, 3, 4)
                .boxed()
                .flatMap(ranks -> SIZES.stream()
                        .map(size ->
                                new Task.Witness(Collective.ALLREDUCE, ranks, size, Datatype.INT, true, contender)))
                .toList();
    }

    private static String randomFile(Random random) {
        List<String> words =
                new ArrayList<>(List.of(random.nextInt(5) == 0 ? "rule-file-version-2\n" : "", "1\n", "2\n"));
        int blocks = random.nextInt(4);
        words.add(blocks + "\n");
        for (int block = 0; block < blocks; block++) {
            int rules = random.nextInt(5);
            words.addAll(List.of(random.nextInt(1, 6) + " # ranks 7\n", rules + "\n"));
            for (int rule = 0; rule < rules; rule++) {
                words.addAll(List.of(
                        (rule == 0 ? 0 : 32 * random.nextInt(5)) + " ",
                        List.of(0, 1, 1, 3, 4, 4, 6, 99).get(random.nextInt(8)) + " ",
                        "0 ",
                        "0\n"));
            }
        }
        List<String> damage = List.of(
                "",
                "",
                "0100 ",
                "0x20 ",
                "64K ",
                "--1 ",
                "-1 ",
                "08 ",
                "word, ",
                "// 3\n",
                "0 0 ",
                "\r\n",
                "4294967299 ");
        for (int i = random.nextInt(3); i > 0; i--) {
            int at = random.nextInt(3, words.size());
            words.set(
                    at,
                    damage.get(random.nextInt(damage.size() - (words.get(at).endsWith("\n") ? 1 : 0)))
                            + (random.nextBoolean() ? words.get(at) : ""));
        }
        return String.join("", words);
    }

    /** One launch has tuned read each file in turn. */
    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void verdictAndLookupAgreeOverRandomAndDamagedFiles(Mpi mpi) throws IOException {
        List<String> files = new SplittableRandom(5)
                .longs(60)
                .mapToObj(seed -> randomFile(new Random(seed)))
                .toList();
        Stream<Contender> references = IntStream.rangeClosed(0, 6).mapToObj(id -> new Contender.Forced(Choice.of(id)));
        Map<Task, Double> real = fingerprints(
                mpi,
                FOUR,
                mpi.installation().platform().neutral(),
                Stream.concat(references, files.stream().map(LookupIT::obeying))
                        .flatMap(contender -> everywhere(contender).stream())
                        .toList());
        for (String text : files) {
            RulesFile read = RulesFile.parse(text, mpi.version());
            for (Task.Witness at : everywhere(obeying(text))) {
                Call call = new Call(mpi.version(), Collective.ALLREDUCE, at.ranks(), at.bytes(), Datatype.INT, true);
                Choice expected = read.table().lookup(call);
                // A segment size changes the pieces, and the reference has none.
                if (expected.algorithm() != 5 || expected.segsize() == 0) {
                    Task reference = witness(at.ranks(), at.bytes(), true, Choice.of(expected.algorithm()));
                    assertThat(real.get(at))
                            .as("%s, dropped: %s, expected %s in:\n%s", call, read.dropped(), expected, text)
                            .isEqualTo(real.getOrDefault(reference, -1.0));
                }
            }
        }
    }

    private static Contender obeying(String rules) {
        return new Contender.Forced(Choice.DEFAULT, new Rules(rules, "", Map.of()));
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void explainAgreesOnBothSidesOfEveryBuiltInSwitchUpTo16Ranks(Mpi mpi) throws IOException {
        Map<Task, Task> expected = new LinkedHashMap<>();
        Map<Task, Task> otherSide = new HashMap<>();
        for (int ranks = 2; ranks <= 16; ranks++) {
            for (boolean commutative : List.of(true, false)) {
                Call call = new Call(mpi.version(), Collective.ALLREDUCE, ranks, 0, Datatype.INT, commutative);
                for (long at : Stream.concat(Stream.of(2048L), BuiltInTable.bySize(call).switches().stream())
                        .toList()) {
                    List<Choice> sides = new ArrayList<>();
                    for (long size : List.of(at - 4, at)) {
                        String name = new Explainer(mpi.installation(), call.withBytes(size), ranks)
                                .explain()
                                .effectiveAlgorithm();
                        sides.add(Choice.of(Catalog.parse(Collective.ALLREDUCE, name)));
                        expected.put(
                                witness(ranks, size, commutative, Choice.DEFAULT),
                                witness(ranks, size, commutative, sides.getLast()));
                    }
                    if (!sides.getFirst().equals(sides.getLast()) && ranks > 2) {
                        otherSide.put(
                                witness(ranks, at, commutative, Choice.DEFAULT),
                                witness(ranks, at, commutative, sides.getFirst()));
                    }
                }
            }
        }
        Map<Task, Double> real = fingerprints(
                mpi,
                new Shape(16, 0),
                mpi.installation().platform().neutral(),
                Stream.of(expected.keySet(), expected.values(), otherSide.values())
                        .flatMap(Collection::stream)
                        .distinct()
                        .toList());
        expected.forEach((byDefault, forced) -> assertThat(real.get(byDefault))
                .as("%s", forced)
                .isEqualTo(real.get(forced))
                .isNotEqualTo(-1.0));
        assertThat(otherSide)
                .isNotEmpty()
                .allSatisfy((byDefault, forced) ->
                        assertThat(real.get(byDefault)).as("%s", forced).isNotEqualTo(real.get(forced)));
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void eachCollectiveLooksUpItsOwnSizeToTheByte(Mpi mpi) throws IOException {
        // One stage at a time, or an inner collective's canary would sing for the outer one.
        for (List<Collective> stage : Collective.stages(mpi.version(), Collective.BLOCKING)) {
            for (int beyond = 0; beyond <= 1; beyond++) {
                RuleTable table = RuleTable.EMPTY;
                List<Task> tasks = new ArrayList<>();
                for (Collective collective : stage) {
                    long size = collective.lookupSize(mpi.version(), 3, 400, Datatype.INT) + beyond;
                    // Open MPI 6 discards a canary, and names the algorithm of the rule instead.
                    boolean traces = mpi.version().readsJson();
                    table = table.with(
                            collective,
                            3,
                            4,
                            RuleTable.FENCE.with(size, size + 1, traces ? Choice.of(1) : Choice.CANARY));
                    tasks.add(
                            traces
                                    ? new Task.Trace(Owner.TUNED, collective, 3, 400, Contender.CONFIGURED)
                                    : new Task.Canary(collective, 3, 400, Contender.CONFIGURED));
                }
                Path file = Files.writeString(
                        folder.resolve("canary.rules"),
                        new Deployment(table, mpi.version()).ruleFiles().get(Deployment.RULES));
                double sings = 1 - beyond;
                assertThat(mpi.executor(Datatype.INT)
                                .launch("test", FOUR, McaSet.loading(file), tasks, Executor.NO_DEADLINE))
                        .hasSameSizeAs(stage)
                        .allSatisfy(reading -> assertThat(Math.max(0, reading.value()))
                                .as("%s", reading.task())
                                .isEqualTo(sings));
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void theCatalogHasTheInstallationsAlgorithms(Mpi mpi) {
        for (Collective collective : Collective.BLOCKING) {
            assertThat(mpi.installation().algorithmIds().get(collective))
                    .containsExactlyElementsOf(IntStream.rangeClosed(
                                    0, Catalog.in(mpi.version(), collective).size())
                            .boxed()
                            .toList());
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    @Tag("timing")
    @Tag("alone")
    void liveCommandsConfirmARuleAndCatchALosingOrUnorderedOne(Mpi mpi) throws IOException {
        Path rules = Files.writeString(folder.resolve("site.rules"), "2  2 1 3 2 0 6 0 0 64 1 0 0  7 1 3 1 0 1 0 0");
        JsonNode answer = Cli.run(
                        "explain --live --json --ranks 4 --size 16 --datatype double --rules %s %s", rules, mpi.local())
                .succeeded()
                .json();
        // Up to 5.0, rabenseifner falls back when there are fewer elements than ranks.
        assertThat(answer.get("live").asText()).contains(mpi.version().atLeast(6, 0) ? "rabenseifner" : "basic_linear");
        assertThat(Cli.run(
                                "explain --live --ranks 3 --size 5 --datatype char --collectives bcast --rules %s %s",
                                rules, mpi.local())
                        .succeeded()
                        .out())
                .contains(
                        mpi.version().readsJson()
                                ? "says that it finds that rule"
                                : "canary in place of that rule is reached");

        // Thousands of tiny segments lose anywhere.
        Path losing = Files.writeString(folder.resolve("losing.rules"), "1  2 1 2 2 0 0 0 0 65536 5 0 16");
        Result checked =
                Cli.run("check %s --live --assume commutative --ranks 2 --sizes 32K:128K %s", losing, mpi.local());
        assertThat(checked.out()).contains("obeys it", "loses to the default");
        assertThat(checked.code()).isEqualTo(1);
    }
}
