package colltune.diagnose;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Assumption;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Fallback;
import colltune.algorithms.Mca;
import colltune.algorithms.Owner;
import colltune.decide.Candidates;
import colltune.decide.Duel;
import colltune.execute.Executor;
import colltune.execute.Placement;
import colltune.execute.Reading;
import colltune.execute.Rounds;
import colltune.execute.Testbed;
import colltune.launch.Installation;
import colltune.launch.Secrets;
import colltune.model.Failure;
import colltune.model.Grid;
import colltune.model.Point;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Style;
import colltune.platform.Forcing;
import colltune.platform.Machine;
import colltune.probe.Contender;
import colltune.probe.Task;
import colltune.rules.McaSet;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import colltune.store.Spike;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Looks for a fix in a live {@link Investigation}. It times other algorithms, components and settings at the slow size
 * and on the other side of its jump, and confirms the best remedy in fresh launches. All remedies appear in the report
 * as alternatives, and their times also help {@link Causes} to name the cause.
 *
 * <p>A setting is confirmed here, and its fix is a launch line with that setting. An algorithm needs rules, so a small
 * tuning run must confirm it.
 */
final class Remedies {
    private static final int LAUNCHES = 3;

    /**
     * An algorithm or a setting, with its time at each size.
     *
     * @param setting the MCA parameters that apply the remedy; empty if rules can apply it, at the slow sizes alone
     * @param forced whether the remedy is one of tuned's algorithms
     * @param commutativeOnly whether the remedy needs the guard for reductions that do not commute
     */
    record Remedy(
            String name, Optional<McaSet> setting, boolean forced, boolean commutativeOnly, Map<Long, Double> usec) {}

    /** Finds rules for the slow sizes. */
    interface Tuner {
        Optional<Spike.Fix> find() throws IOException;
    }

    private final Machine machine;
    private final TimeBudget allowance;
    private final Testbed user;
    private final Series series;
    private final List<Long> sizes;
    private final long slow;
    private final List<Remedy> remedies = new ArrayList<>();
    private final Map<Long, Double> current;

    /**
     * Starts with no remedy timed.
     *
     * @param user a testbed that leaves the user's environment as it is
     * @param current the times in the user's environment, at the sizes to look at
     * @param slow the size at which a remedy's gain is judged
     */
    Remedies(Machine machine, TimeBudget allowance, Testbed user, Series series, Map<Long, Double> current, long slow) {
        this.machine = machine;
        this.allowance = allowance;
        this.user = user;
        this.series = series;
        this.current = current;
        this.sizes = current.keySet().stream().sorted().toList();
        this.slow = slow;
    }

    List<Remedy> all() {
        return remedies;
    }

    /**
     * Returns how many times as fast as the user's environment a remedy is at the slow size; 0 if it has no time there.
     */
    double gain(Remedy remedy) {
        return requireNonNull(current.get(slow)) / remedy.usec().getOrDefault(slow, Double.POSITIVE_INFINITY);
    }

    /**
     * Times tuned's algorithms. Forcing an algorithm needs a launch without the user's rules. If the user has no rules,
     * the default of that launch is what the user runs. Then each time is scaled by the user's time over that default's
     * time, which removes the difference between the launches.
     */
    void algorithms(Progress progress) {
        Collective collective = series.collective();
        List<Contender> contenders = Stream.concat(
                        Stream.of(Choice.DEFAULT),
                        Candidates.starting(
                                        user.platform(), user.call(series, 0).inTuned())
                                .stream()
                                .filter(choice ->
                                        sizes.getLast() < Catalog.firstSizeTooLarge(user.call(series, 0), choice))
                                .filter(choice -> choice.segsize() == 0
                                        || Fallback.effective(user.call(series, slow), choice)
                                                .equals(choice)))
                .<Contender>map(Contender.Forced::new)
                .toList();
        Map<Choice, Map<Long, List<Double>>> times = new TreeMap<>();
        for (int launch = 0; launch < LAUNCHES && allowance.affords(1); launch++) {
            progress.step("timing every algorithm");
            Map<Long, Double> scale = new HashMap<>();
            for (Reading reading : user.executor()
                    .launch(
                            "algorithms",
                            series.shape(),
                            user.base().with(user.platform().neutral()),
                            timings(contenders),
                            Executor.NO_DEADLINE)) {
                long bytes = ((Task.Timing) reading.task()).bytes();
                Choice choice = ((Contender.Forced) reading.contender()).choice();
                if (reading.ok() && choice.isDefault()) {
                    scale.put(bytes, hasRules() ? 1 : requireNonNull(current.get(bytes)) / reading.value());
                } else if (reading.ok()) {
                    times.computeIfAbsent(choice, _ -> new TreeMap<>())
                            .computeIfAbsent(bytes, _ -> new ArrayList<>())
                            .add(reading.value() * scale.getOrDefault(bytes, 1.0));
                }
            }
        }
        times.forEach((choice, bySize) -> {
            Map<Long, Double> usec = new TreeMap<>();
            bySize.forEach((bytes, all) -> usec.put(bytes, Scan.median(all)));
            // An algorithm that needs exactly two ranks is not offered as a remedy.
            if (Catalog.find(collective, choice.algorithm())
                    .filter(algorithm -> algorithm.runsOn(3))
                    .isPresent()) {
                remedies.add(new Remedy(
                        Catalog.describe(collective, choice),
                        Optional.empty(),
                        true,
                        Catalog.needs(collective, choice).contains(Assumption.COMMUTATIVE),
                        usec));
            }
        });
    }

    /** Whether the user's environment loads a rules file or forces an algorithm. */
    private boolean hasRules() {
        return Mca.isTrue(machine.installation().value(Mca.USE_RULES))
                && !(machine.installation().value(Mca.RULES_FILE).isEmpty()
                        && Forcing.inherited(machine.installation(), Collective.BLOCKING)
                                .isEmpty());
    }

    private boolean hanOwnsTheCall() {
        return user.call(series, slow).owner() == Owner.HAN;
    }

    /**
     * Times the other components that could run the call, each with its priority raised. It also times tuned, if the
     * user's settings exclude tuned or han takes the call.
     */
    void components(Progress progress) {
        Installation installation = machine.installation();
        Placement placement = user.survey();
        List<String> others = Stream.of(
                        "basic",
                        placement.hosts().size() == 1 ? "sm" : "",
                        user.layout(series.shape()).suitsHan() && !hanOwnsTheCall() ? "han" : "",
                        Set.of(Collective.BCAST, Collective.REDUCE).contains(series.collective()) ? "adapt" : "")
                .filter(name -> installation.enables("coll", name))
                .toList();
        for (String name : others) {
            progress.step("timing coll/" + name);
            var _ = setting("coll/" + name, McaSet.EMPTY.with("coll_" + name + "_priority", Mca.RAISED_PRIORITY));
        }
        if (!Mca.selects(installation.value("coll"), "tuned")) {
            List<String> listed = new ArrayList<>(Mca.listed(installation.value("coll")));
            // An exclusion list cannot be empty, so it names monitoring, a component that picks no algorithm.
            String selection = listed.remove("tuned")
                    ? "^" + (listed.isEmpty() ? "monitoring" : String.join(",", listed))
                    : installation.value("coll") + ",tuned";
            var _ = setting("coll/tuned", McaSet.EMPTY.with("coll", selection));
        }
        if (hanOwnsTheCall()) {
            var _ = time(
                    "coll/tuned instead of han",
                    McaSet.EMPTY.with(Mca.hanModule(series.collective()), Integer.toString(Mca.HAN_TO_TUNED)),
                    Optional.empty());
        }
    }

    /** Times the call with one more setting in the user's environment. A setting that fails to run gets no times. */
    Remedy setting(String name, McaSet set) {
        return time(name, set, Optional.of(set));
    }

    private Remedy time(String name, McaSet set, Optional<McaSet> setting) {
        Map<Long, Double> usec = new TreeMap<>();
        if (!allowance.affords(1)) {
            return new Remedy(name, setting, false, false, usec);
        }
        try {
            user
                    .executor()
                    .launch(
                            "try " + name,
                            series.shape(),
                            user.base().with(set),
                            timings(List.of(Contender.CONFIGURED)),
                            Executor.NO_DEADLINE)
                    .stream()
                    .filter(Reading::ok)
                    .forEach(reading -> usec.put(((Task.Timing) reading.task()).bytes(), reading.value()));
        } catch (Failure _) {
            usec.clear();
        }
        remedies.add(new Remedy(name, setting, false, false, usec));
        return remedies.getLast();
    }

    private List<Task.Timing> timings(List<Contender> contenders) {
        return sizes.stream()
                .map(bytes ->
                        new Task.Timing(series.collective(), series.shape().ranks(), bytes, Style.PLAIN, contenders))
                .toList();
    }

    /**
     * Returns the fix that holds up in fresh launches, if any does. One launch can be lucky, so the second best remedy
     * gets a try too.
     */
    Optional<Spike.Fix> confirm(Tuner tuner, Progress progress) throws IOException {
        // Rules change only the slow sizes of one collective, while a setting changes all calls. So rules come first if
        // they save nearly as much time.
        Map<Optional<McaSet>, Remedy> shortlist = new LinkedHashMap<>();
        remedies.stream()
                .filter(remedy -> gain(remedy) >= Thresholds.FIX_HELPS)
                .sorted(Comparator.comparingDouble(remedy ->
                        (1 / gain(remedy) - 1) * (remedy.setting().isEmpty() ? 1 : Thresholds.NEARLY_AS_GOOD)))
                .forEach(remedy -> shortlist.putIfAbsent(remedy.setting(), remedy));
        for (Remedy remedy : shortlist.values().stream().limit(2).toList()) {
            if (!allowance.affords(2 * Thresholds.LEAST_LAUNCHES)) {
                break;
            }
            Optional<Spike.Fix> fix = remedy.setting().isEmpty()
                    ? tuner.find()
                    : confirm(remedy.name(), remedy.setting().get(), progress);
            if (fix.isPresent()) {
                return fix;
            }
        }
        return Optional.empty();
    }

    /**
     * Times a setting against the user's environment, with exactly the parameters of the fix's command line. Returns
     * the fix if the setting wins clearly.
     */
    private Optional<Spike.Fix> confirm(String name, McaSet setting, Progress progress) {
        Executor executor = user.executor();
        Duel duel = new Duel(
                user.conditions(
                        new Grid(slow, slow, executor.type()), List.of(series.collective()), List.of(series.shape())),
                executor.journal(),
                "confirm " + name,
                setting,
                McaSet.EMPTY,
                List.of(Point.of(series, Style.PLAIN, slow)),
                List.of());
        var _ = new Rounds(user, progress, "confirming " + name + " on").run(duel, allowance.deadline());
        Duel.Outcome outcome = duel.outcome();
        Estimate gain = outcome.gain();
        return outcome.verdict() == Verdict.WINS && gain.speedup() >= Thresholds.FIX_HELPS
                ? Optional.of(new Spike.Fix(
                        name,
                        command(setting),
                        Optional.empty(),
                        slow,
                        gain.speedup(),
                        gain.speedupLow(),
                        gain.speedupHigh(),
                        false,
                        "It affects other calls too, so time the whole job."))
                : Optional.empty();
    }

    /**
     * Returns the launch line for a fix. The user's private values are left out, because the text goes into a ticket.
     */
    private String command(McaSet set) {
        List<String> words = new ArrayList<>(machine.launcher().launcherLine(series.shape(), set));
        words.add(Secrets.PROGRAM);
        return Secrets.commandLine(words);
    }
}
