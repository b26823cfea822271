package colltune.execute;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.algorithms.Owner;
import colltune.model.Failure;
import colltune.model.Grid;
import colltune.model.LoadedSet;
import colltune.model.Observation;
import colltune.model.Platform;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.model.Texts;
import colltune.probe.Contender;
import colltune.probe.Host;
import colltune.probe.Task;
import colltune.rules.Deployment;
import colltune.rules.Guard;
import colltune.rules.RuleTable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Shows that Open MPI loads sets of rules and obeys them, on both sides of each boundary between rules.
 *
 * <p>The proof is the last step of a run. {@code check --live} makes it for a user's file, and a night for its release.
 * {@code compare} only asks whether a guarded set was loaded. A proof times nothing, has no deadline, and throws at the
 * first check that fails.
 *
 * <p>The evidence depends on who runs the call. han must name the algorithm that it runs. In tuned, a reduction must
 * leave the same fingerprint as a reference, which is the rule's algorithm when forced. A fingerprint records how much
 * each rank reduces, and in what pieces.
 *
 * <p>Other collectives leave no fingerprint. They run under a twin of the rules file, in which the rules name the
 * canary: an algorithm that does not exist, so that the call returns MPI_ERR_ARG. The call must fail exactly where the
 * twin names the canary. Open MPI 6 needs no twin, because it names the rule that it finds.
 *
 * <p>The job is started with the parameters of the first set, as users start their jobs. The ranks load the files of
 * the other sets, the references and the twins while they run.
 */
public final class Proof {
    /**
     * What was shown: at how many points the rules were obeyed, and at how many a non-commutative operation was right.
     */
    public record Result(int obeyed, int ordered) {
        /** One sentence for each thing that was shown at some point. */
        public List<String> describe() {
            List<String> shown = new ArrayList<>();
            if (obeyed > 0) {
                shown.add("Open MPI loads the file and obeys it, at " + obeyed
                        + " points on both sides of its boundaries");
            }
            if (ordered > 0) {
                shown.add("a non-commutative operation is right at " + Texts.count(ordered, "point"));
            }
            return shown;
        }
    }

    /** A set to prove in some shapes. {@code ordered} are the reductions to check with a non-commutative operation. */
    public record Subject(Deployment set, List<Shape> shapes, Collection<Collective> ordered) {}

    private final Testbed testbed;
    private final Platform platform;
    private final Grid grid;
    private final Optional<Shape> job;

    /** What the ranks have answered so far, so that no check runs twice. */
    private final Map<Work, Double> answers = new HashMap<>();

    /** Makes a proof on a testbed whose parameters load the first set. */
    public Proof(Testbed testbed, Grid grid) {
        this(testbed, grid, Optional.empty());
    }

    /** Makes a proof whose checks run in a job of the given shape. In a larger job, the guard might not act. */
    public Proof(Testbed testbed, Grid grid, Optional<Shape> job) {
        this.job = job;
        this.testbed = testbed;
        this.platform = testbed.platform();
        this.grid = grid;
    }

    private JobPacking jobs() {
        JobPacking usual = testbed.jobs();
        return job.map(usual::beginningWith).orElse(usual);
    }

    /**
     * Proves each set, and returns what was shown of the first set. Throws if a set is not in effect or gives a wrong
     * result.
     */
    public Result prove(List<Subject> subjects) {
        List<Shape> fitting = subjects.stream()
                .flatMap(each -> each.shapes().stream())
                .filter(testbed.executor()::fits)
                .toList();
        try {
            fitting.stream().findFirst().ifPresent(this::requireLoaded);
            Result first = prove(subjects.getFirst(), Contender.CONFIGURED);
            fitting.stream()
                    .findFirst()
                    .ifPresent(
                            shape -> requireLibnbcsVariables(subjects.getFirst().set(), shape));
            subjects.stream().skip(1).forEach(other -> prove(other, under(other.set(), Choice.DEFAULT)));
            return first;
        } catch (Failure e) {
            // A host that is lost on the way leaves checks unanswered, which says nothing about the rules.
            if (fitting.stream().allMatch(testbed.executor()::fits)) {
                throw e;
            }
            return prove(subjects);
        } finally {
            testbed.executor().endLaunch();
        }
    }

    /**
     * Throws unless the job's parameters made tuned read the real rules file. A twin only shows that tuned obeys a file
     * once it has read the file.
     */
    public void requireLoaded(Shape shape) {
        if (!file().isEmpty() && !isLoaded(shape)) {
            throw Failure.check("the rules are not in effect: tuned has not loaded " + file()
                    + (!Guard.isNamedIn(testbed.base())
                            ? ". 'colltune doctor' shows where its settings come from"
                            : " in a job of " + shape
                                    + ". The guard acts only under the Open MPI and in the layouts that its set was made for,"
                                    + " and from a file system that allows programs"));
        }
    }

    /** Throws unless the ranks have the set's values of libnbc's variables. libnbc reads no rules file. */
    private void requireLibnbcsVariables(Deployment set, Shape shape) {
        for (Collective collective : set.table().steered()) {
            if (!collective.isBlocking()) {
                String name = Mca.forcedAlgorithm(collective);
                Work value = new Work(shape, new Task.Variable(name), true);
                ask(Stream.of(value));
                if (answer(value) != Integer.parseInt(set.variables().get(name))) {
                    throw Failure.check("the set is not in effect: the ranks do not have its value of " + name
                            + ". 'colltune doctor' shows where their settings come from");
                }
            }
        }
    }

    /** Whether tuned has read the first set's file in a job of this shape. */
    public boolean isLoaded(Shape shape) {
        Work loaded = new Work(shape, new Task.LoadedFile(), true);
        ask(Stream.of(loaded));
        return answer(loaded) == Host.checksumOfRules(file());
    }

    /** Returns the rules file of the first set. A guarded set's file lies in the folder of the guard's library. */
    private String file() {
        String guard = testbed.base().get(Guard.PARAMETER);
        return guard.isEmpty()
                ? testbed.base().get(Mca.RULES_FILE)
                : Path.of(guard).resolveSibling(Deployment.RULES).toString();
    }

    /** Returns a contender that runs a choice on a communicator for which the ranks load the given set. */
    private Contender.Forced under(Deployment set, Choice forced) {
        return new Contender.Forced(forced, testbed.rules(new LoadedSet(platform, set)));
    }

    /**
     * Proves one set. {@code real} is the contender, or way of running a call, that uses the set with nothing forced.
     */
    private Result prove(Subject subject, Contender real) {
        Deployment set = subject.set();
        List<ProofPoint> spots =
                spots(subject, set.table().only(Collective.BLOCKING).steered());
        List<ProofPoint> traced = spots.stream()
                .filter(spot -> spot.call().owner() == Owner.HAN
                        && platform.han().choosable().contains(spot.collective()))
                .toList();
        List<ProofPoint> inTuned =
                spots.stream().filter(ProofPoint::runsInTuned).toList();
        List<ProofPoint> reductions = inTuned.stream()
                .filter(spot -> spot.collective().has(Collective.Trait.REDUCES))
                .toList();
        // A reference keeps the set's rules for the collectives that its algorithm calls inside. It has no rules for
        // the collective whose algorithm is forced.
        Map<Collective, Contender.Forced> inner = new EnumMap<>(Collective.class);
        BiFunction<ProofPoint, Choice, Contender> forced = (spot, choice) -> new Contender.Forced(
                choice.isDefault() ? platform.today(spot.call()) : choice,
                inner.computeIfAbsent(
                                spot.collective(),
                                own -> under(
                                        set.with(set.table().only(own.inner(set.target())))
                                                .forForcing(List.of(own), Owner.TUNED, List.of()),
                                        Choice.DEFAULT))
                        .rules());
        BiFunction<ProofPoint, Choice, Work> reference = (spot, choice) -> spot.witness(forced.apply(spot, choice));
        List<Work> ordered = spots(
                        subject,
                        subject.ordered().stream()
                                .filter(each -> each.has(Collective.Trait.REDUCES))
                                .toList())
                .stream()
                .map(spot -> spot.orderCheck(real, choice -> forced.apply(spot, choice)))
                .distinct()
                .toList();
        ask(Stream.of(
                        traced.stream().map(spot -> spot.trace(Owner.HAN, real)),
                        reductions.stream()
                                .flatMap(spot -> Stream.of(
                                        spot.witness(real),
                                        reference.apply(spot, spot.choice()),
                                        reference.apply(spot, Choice.DEFAULT))),
                        ordered.stream())
                .flatMap(each -> each));

        // han answers with the number of its algorithm, or with -1 if it ran none because it handed the call on.
        for (ProofPoint spot : traced) {
            Choice choice = spot.choice().isDefault() ? platform.today(spot.call()) : spot.choice();
            require(
                    spot,
                    answer(spot.trace(Owner.HAN, real))
                            == (HanChoices.component(choice).equals("han")
                                    ? HanChoices.number(spot.collective(), choice)
                                    : -1));
        }
        Set<ProofPoint> shown = new HashSet<>();
        for (ProofPoint spot : reductions) {
            double fingerprint = answer(spot.witness(real));
            require(spot, fingerprint == answer(reference.apply(spot, spot.choice())));
            // A fingerprint that the default shares shows nothing.
            if (spot.choice().isDefault() || fingerprint != answer(reference.apply(spot, Choice.DEFAULT))) {
                shown.add(spot);
            }
        }
        // If no fingerprint has told a collective's rules from the default, the collective needs a twin or a lookup.
        Set<Collective> unproven =
                new TreeSet<>(set.table().only(Collective.BLOCKING).steered());
        shown.stream()
                .filter(spot -> !spot.choice().isDefault())
                .map(ProofPoint::collective)
                .forEach(unproven::remove);
        shown.removeIf(spot -> unproven.contains(spot.collective()));
        traced.stream().filter(spot -> !spot.runsInTuned()).forEach(shown::add);
        for (Collective collective : unproven) {
            List<ProofPoint> own = inTuned.stream()
                    .filter(spot -> spot.collective() == collective)
                    .toList();
            if (set.target().readsJson()) {
                checkLookups(set, own, real);
            } else {
                checkCanaries(set.with(set.table().only(Set.of(collective))), own);
            }
            shown.addAll(own);
        }
        return new Result(shown.size(), ordered.size());
    }

    /**
     * Checks that tuned reports the expected rule at each spot. Open MPI 6 discards a rule with an unknown algorithm,
     * so a canary cannot work there.
     */
    private void checkLookups(Deployment set, List<ProofPoint> spots, Contender real) {
        RuleTable inFile = set.contents().tuned();
        ask(spots.stream().map(spot -> spot.trace(Owner.TUNED, real)));
        spots.forEach(spot -> require(
                spot,
                Math.max(0, answer(spot.trace(Owner.TUNED, real)))
                        == inFile.lookup(spot.call().inTuned()).algorithm()));
    }

    /** Checks that a call under the set's twin fails exactly at the spots where the set names an algorithm of tuned. */
    private void checkCanaries(Deployment set, List<ProofPoint> spots) {
        Contender twin = under(
                set.with(set.table().map((_, choice) -> HanChoices.isNumbered(choice) ? Choice.CANARY : choice)),
                Choice.DEFAULT);
        Function<ProofPoint, Work> canary = spot -> spot.work(new Task.Canary(
                spot.collective(), spot.shape().ranks(), spot.call().bytes(), twin));
        ask(spots.stream().map(canary));
        spots.forEach(
                spot -> require(spot, answer(canary.apply(spot)) == (HanChoices.isNumbered(spot.choice()) ? 1 : 0)));
    }

    /**
     * Returns the subject's shapes, and each shape with one more rank if that needs no further launch. The extra rank
     * tests the boundary between rank counts, since the next count has another block of the rules file.
     */
    private List<Shape> shapes(Subject subject) {
        List<Shape> given =
                subject.shapes().stream().filter(testbed.executor()::fits).toList();
        Set<Shape> jobs = jobs().of(given).keySet();
        return given.stream()
                .flatMap(shape -> Stream.of(shape, new Shape(shape.ranks() + 1, shape.ppn())))
                .distinct()
                .filter(shape -> jobs.containsAll(
                        jobs().of(Stream.concat(jobs.stream(), Stream.of(shape)).toList())
                                .keySet()))
                .toList();
    }

    private List<ProofPoint> spots(Subject subject, Collection<Collective> collectives) {
        return ProofPoint.all(testbed, grid, subject.set(), shapes(subject), collectives);
    }

    /** Runs the checks that have no answer yet, in as few jobs as possible, and stores their answers. */
    private void ask(Stream<Work> wanted) {
        List<Work> all =
                wanted.distinct().filter(work -> !answers.containsKey(work)).toList();
        jobs().of(all.stream().map(Work::shape).toList()).forEach((launched, shapes) -> {
            List<Work> work =
                    all.stream().filter(each -> shapes.contains(each.shape())).toList();
            for (Reading reading :
                    testbed.executor().answers("proof", launched, testbed.base(), work, Executor.NO_DEADLINE)) {
                answers.put(new Work(reading.work().shape(), reading.task(), true), value(reading));
            }
            if (!answers.keySet().containsAll(work)) {
                throw Failure.machine("the hosts that are left cannot run " + launched);
            }
        });
    }

    private double answer(Work work) {
        return requireNonNull(answers.get(work));
    }

    private static double value(Reading reading) {
        Observation seen = reading.observation("", 0);
        if (reading.task() instanceof Task.OrderCheck && reading.status() == Status.WRONG) {
            throw Failure.check("with the rules loaded, a non-commutative " + seen.point() + " gives a wrong result");
        }
        if (!reading.ok()) {
            throw Failure.check("with the rules loaded, a check of " + seen.point() + " "
                    + reading.status().pastTense());
        }
        return reading.values().isEmpty() ? 0 : reading.value();
    }

    private static void require(ProofPoint spot, boolean obeyed) {
        if (!obeyed) {
            throw Failure.check("the rules are not in effect: " + spot + " should run "
                    + Catalog.describe(spot.collective(), spot.choice())
                    + ", and does not. 'colltune doctor' shows who owns the call");
        }
    }
}
