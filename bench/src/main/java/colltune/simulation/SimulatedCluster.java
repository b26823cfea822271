package colltune.simulation;

import colltune.algorithms.Assumption;
import colltune.algorithms.BuiltInTable;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Fallback;
import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import colltune.execute.Cluster;
import colltune.model.Status;
import colltune.probe.Contender;
import colltune.probe.Host;
import colltune.probe.Plan;
import colltune.probe.Report;
import colltune.probe.Task;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;

/** Answers plans as Open MPI 4.1 would, from known costs and on a clock of its own. It loads real rules files. */
public final class SimulatedCluster implements Cluster {
    public static final Version VERSION = Version.parse("4.1.4");

    private static final double BATCH_USEC = 1200;
    private static final int BATCHES = 4;

    private final Costs costs;
    private final Noise noise;
    private final Random random;
    private double clock;

    public SimulatedCluster(Costs costs, Noise noise, long seed) {
        this.costs = costs;
        this.noise = noise;
        this.random = new Random(seed);
    }

    @Override
    public double now() {
        return clock;
    }

    /** The true time of a choice, the default included. */
    public double truth(Call call, Choice choice) {
        return costs.usec(call, effective(call, choice));
    }

    private static Choice effective(Call call, Choice choice) {
        return choice.isDefault() ? BuiltInTable.effective(call).orElse(choice) : Fallback.effective(call, choice);
    }

    @Override
    public Outcome run(Launch launch, Consumer<Report> reports) {
        Plan plan = launch.plan();
        clock += 0.4 + 0.1 * Math.log(plan.ranks());
        long checksum = Host.checksum(plan.files());
        for (int rank = 0; rank < plan.ranks(); rank++) {
            int perHost = launch.shape().ppn() > 0 ? launch.shape().ppn() : plan.ranks();
            BitSet core = new BitSet();
            core.set(rank % perHost);
            reports.accept(new Report.Rank(rank, plan.ranks(), "simulated" + rank / perHost, core, checksum));
        }
        Ranks ranks = new Ranks(launch, reports);
        double end = clock + plan.seconds();
        for (int task = 0; task < plan.tasks().size() && clock < end; task++) {
            reports.accept(new Report.Begin(task, 0));
            ranks.work(task, plan.tasks().get(task));
            if (clock > launch.deadline()) {
                clock = launch.deadline();
                return new Outcome(Ending.OUT_OF_TIME, List.of());
            }
        }
        reports.accept(new Report.End(0));
        return new Outcome(Ending.FINISHED, List.of());
    }

    /** The state of one launch. */
    private final class Ranks {
        private final Plan plan;
        private final Consumer<Report> reports;
        private final RuleTable rules;
        private final double luck = noise.launch() * random.nextGaussian();
        private final Map<Integer, Double> algorithmLuck = new HashMap<>();

        Ranks(Launch launch, Consumer<Report> reports) {
            this.plan = launch.plan();
            this.reports = reports;
            try {
                rules = RulesFile.read(Path.of(launch.mca().get(Mca.RULES_FILE)), VERSION)
                        .table();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        void work(int index, Task task) {
            switch (task) {
                case Task.Timing timing -> {
                    Call call = call(timing.collective(), plan.ranks(), timing.bytes());
                    for (int i = 0; i < timing.contenders().size(); i++) {
                        reports.accept(new Report.Result(
                                index,
                                i,
                                Status.OK,
                                List.of(time(
                                        call, chosen(call, timing.contenders().get(i))))));
                    }
                }
                case Task.Witness witness ->
                    answer(
                            index,
                            Status.OK,
                            chosen(call(witness.collective(), witness.ranks(), witness.bytes()), witness.contender())
                                    .hashCode());
                case Task.Canary canary ->
                    answer(
                            index,
                            Status.OK,
                            chosen(call(canary.collective(), canary.ranks(), canary.bytes()), canary.contender())
                                            .equals(Choice.CANARY)
                                    ? 1
                                    : 0);
                case Task.OrderCheck check ->
                    answer(
                            index,
                            Catalog.needs(
                                                    check.collective(),
                                                    rules.lookup(
                                                            call(check.collective(), check.ranks(), check.bytes())))
                                            .contains(Assumption.COMMUTATIVE)
                                    ? Status.WRONG
                                    : Status.OK,
                            0);
                case Task.LegalCalls _ -> answer(index, Status.OK, 0);
                default -> throw new IllegalArgumentException("not simulated: " + task);
            }
        }

        private Call call(Collective collective, int ranks, long bytes) {
            return new Call(VERSION, collective, ranks, bytes, plan.type(), true);
        }

        /** As on 4.1, a rule beats a forced algorithm. */
        private Choice chosen(Call call, Contender contender) {
            Choice ruled = contender instanceof Contender.Stock ? Choice.DEFAULT : rules.lookup(call);
            return effective(
                    call, ruled.isDefault() && contender instanceof Contender.Forced(Choice forced) ? forced : ruled);
        }

        private double time(Call call, Choice choice) {
            double usec = costs.usec(call, choice);
            clock += BATCHES * Math.max(BATCH_USEC, usec) / 1e6;
            double shared = luck
                    + algorithmLuck.computeIfAbsent(choice.algorithm(), _ -> noise.algorithm() * random.nextGaussian());
            return usec
                    * Math.exp(shared + noise.single() * random.nextGaussian())
                    * (random.nextDouble() < noise.outliers() ? random.nextDouble(1.5, 4) : 1);
        }

        private void answer(int index, Status status, double value) {
            reports.accept(new Report.Result(index, 0, status, List.of(value)));
        }
    }
}
