package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.BuiltInTable;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Mca;
import colltune.algorithms.Owner;
import colltune.algorithms.Parameter;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.diagnose.Explainer;
import colltune.diagnose.Explanation;
import colltune.launch.Installation;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.store.Staging;
import colltune.testing.Cli;
import colltune.testing.Hosts;
import colltune.testing.Mpi;
import colltune.testing.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The built-in tables and han's steps, against the algorithm functions that a real launch enters. */
class TraceIT {
    private static final int PPN = 2;
    private static final List<Collective> HANS = List.of(
            Collective.ALLGATHER,
            Collective.ALLREDUCE,
            Collective.BARRIER,
            Collective.BCAST,
            Collective.GATHER,
            Collective.REDUCE,
            Collective.SCATTER);

    /** In a form that 4.1 reads too, which skips the algorithm and never looks up the inner levels. */
    private static final String HAN_RULES = """
            3
            bcast 2
              2 1  1 3  0 tuned  1000 han @simple  100000 han
              0 1  1 1  0 tuned
            gather 1
              2 2  1 1  0 han  8 2  0 libnbc  1000 han @intra
            allgather 1
              1 1  1 1  0 han
            """;

    @TempDir
    Path folder;

    private List<String> launch(Mpi mpi, List<Call> calls, List<String> options) throws IOException {
        Path list = Files.write(
                folder.resolve("calls"),
                calls.stream()
                        .map(call -> call.collective() + " " + call.ranks() + " " + call.bytes() + " "
                                + (call.commutative() ? 1 : 0))
                        .toList());
        return Cli.words("%s -np 8 %s %s %s", mpi.mpirun(), options, mpi.compile("trace", "-rdynamic", "-ldl"), list);
    }

    private static List<List<String>> traces(Result result, int expected) {
        List<List<String>> traces = result.succeeded()
                .out()
                .lines()
                .filter(line -> line.startsWith("trace"))
                .map(line -> List.of(line.split(" ", -1)).stream().skip(1).toList())
                .toList();
        assertThat(traces).hasSize(expected);
        return traces;
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void everyTableHoldsOnBothSidesOfEachSwitchUpTo8Ranks(Mpi mpi) throws IOException {
        List<Call> calls = new ArrayList<>();
        for (Collective collective : Collective.BLOCKING) {
            for (int ranks : List.of(2, 3, 4, 7, 8)) {
                for (boolean commutative :
                        collective.has(Collective.Trait.REDUCES) ? List.of(true, false) : List.of(true)) {
                    Call call = new Call(mpi.version(), collective, ranks, 0, Datatype.CHAR, commutative);
                    Set<Long> sizes = new TreeSet<>(Set.of(1L, 3000L));
                    BuiltInTable.bySize(call).switches().forEach(at -> sizes.addAll(List.of(at - 1, at)));
                    sizes.forEach(size -> calls.add(call.withBytes(size)));
                }
            }
        }
        List<List<String>> traces = traces(Cli.exec("%s", launch(mpi, calls, Mpi.LOCAL)), calls.size());
        for (int i = 0; i < calls.size(); i++) {
            Call call = calls.get(i);
            int algorithm = BuiltInTable.bySize(call).at(call.bytes()).algorithm();
            assertThat(traces.get(i))
                    .as("%s", call)
                    .containsExactly(call.collective() + ":" + call.ranks() + ":" + algorithm);
        }
    }

    /** The first two ranks share a host in one mapping, and not in the other. Up to 5.0 both get the rule that was written last. */
    @Test
    void aCommunicatorObeysTheListOfItsLayout() throws IOException {
        Version version = Mpi.V5.version();
        Call allreduce = new Call(version, Collective.ALLREDUCE, 2, 3000, Datatype.CHAR, true);
        Call bcast = new Call(version, Collective.BCAST, 2, 3000, Datatype.CHAR, true);
        RuleTable table = RuleTable.EMPTY
                .withBySize(allreduce.in(Owner.tuned(version, 1)), Steps.of(Choice.of(1)))
                .withBySize(allreduce.in(Owner.tuned(version, 2)), Steps.of(Choice.of(6)))
                .withBySize(
                        bcast.in(Owner.tuned(version, 2)), Steps.of(Choice.of(7).with(Parameter.RADIX, 4)));
        McaSet set = new Staging(folder.resolve("set")).stage(new Deployment(table, version));
        List<String> across = List.of("allreduce:2:6", "bcast:2:7");
        List<String> within = version.readsJson()
                ? List.of(
                        "allreduce:2:1",
                        "bcast:2:" + BuiltInTable.effective(bcast).algorithm())
                : across;
        assertThat(BuiltInTable.effective(bcast).algorithm()).isNotEqualTo(7);
        try (Hosts hosts = Hosts.up(4, PPN)) {
            for (Map.Entry<String, List<String>> mapping :
                    Map.of("slot", within, "node", across).entrySet()) {
                List<String> options =
                        Cli.words("%s %s --map-by %s", hosts.mpirunOptions(Mpi.V5), set.arguments(), mapping.getKey());
                assertThat(traces(hosts.on("h1", "%s", launch(Mpi.V5, List.of(allreduce, bcast), options)), 2))
                        .flatExtracting(each -> each)
                        .as(mapping.getKey())
                        .isEqualTo(mapping.getValue());
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void explainNamesEveryStepThatHanGivesToTuned(Mpi mpi) throws IOException {
        // The largest size is whole segments, since 4.1.4 overruns the buffer with a short last piece of an Allreduce.
        List<Call> calls = new ArrayList<>();
        for (Collective collective : HANS) {
            for (int ranks : List.of(6, 7, 8)) {
                for (long bytes : collective == Collective.BARRIER ? List.of(0L) : List.of(100L, 5000L, 196608L)) {
                    calls.add(new Call(mpi.version(), collective, ranks, bytes, Datatype.CHAR, true));
                }
            }
        }
        calls.add(new Call(mpi.version(), Collective.ALLREDUCE, 8, 100, Datatype.CHAR, false));
        // Under coll/cuda's wrapper, han surveys uneven hosts again in every reduce, which would show in the trace.
        McaSet plain = McaSet.EMPTY.with("coll_han_priority", "35").with("coll", "^cuda");
        McaSet simple = plain;
        for (Collective collective : HANS) {
            simple = mpi == Mpi.V4
                    ? simple.with("coll_han_use_simple_" + collective, "1")
                    : simple.with("coll_han_use_" + collective + "_algorithm", "simple");
        }
        McaSet ruled = McaSet.loading(
                        Files.writeString(folder.resolve("tuned.rules"), "1 7 2 2 1 0 6 0 0 3 1 0 7 0 0\n"))
                .with(plain)
                .with("coll_han_allreduce_segsize", mpi == Mpi.V4 ? "32768" : "30000")
                .with(Mca.USE_HAN_RULES, "1")
                .with(
                        Mca.HAN_RULES_FILE,
                        Files.writeString(folder.resolve("han.rules"), HAN_RULES)
                                .toString());
        try (Hosts hosts = Hosts.up(4, PPN)) {
            for (McaSet set : List.of(plain, simple, ruled)) {
                List<String> options = Cli.words("%s %s", hosts.mpirunOptions(mpi), set.arguments());
                List<List<String>> traces = traces(hosts.on("h1", "%s", launch(mpi, calls, options)), calls.size());
                Map<String, String> environment = new HashMap<>(System.getenv());
                set.values().forEach((name, value) -> environment.put(Mca.ENVIRONMENT_PREFIX + name, value));
                Installation installation =
                        Installation.find(mpi.installation().bin().getParent().toString(), environment);
                for (int i = 0; i < calls.size(); i++) {
                    Call call = calls.get(i);
                    assertThat(traces.get(i))
                            .as("%s under %s", call, set)
                            .containsExactlyInAnyOrderElementsOf(
                                    expected(call, new Explainer(installation, call, PPN).explain()));
                }
            }
        }
    }

    private static List<String> expected(Call call, Explanation explanation) {
        if (explanation.component().equals("tuned")) {
            return List.of(call.collective() + ":" + call.ranks() + ":" + explanation.algorithmId());
        }
        List<String> entered = new ArrayList<>();
        for (Explanation.Step step : explanation.steps()) {
            if (step.component().equals("tuned")) {
                int id = Catalog.parse(
                        Collective.parse(step.collective()), step.algorithm().split(" ", 2)[0]);
                entered.addAll(
                        Collections.nCopies((int) step.times(), step.collective() + ":" + step.ranks() + ":" + id));
            }
        }
        return entered;
    }
}
