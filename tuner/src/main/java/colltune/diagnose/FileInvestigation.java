package colltune.diagnose;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Assumption;
import colltune.algorithms.Catalog;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Mca;
import colltune.algorithms.Sizes;
import colltune.algorithms.Version;
import colltune.decide.Jumps;
import colltune.decide.Jumps.Jump;
import colltune.diagnose.Suspects.Suspect;
import colltune.launch.Secrets;
import colltune.model.Failure;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.rules.McaSet;
import colltune.rules.Shell;
import colltune.stats.Thresholds;
import colltune.store.Json;
import colltune.store.Spike;
import colltune.store.Spike.Cause;
import colltune.store.Spike.Confidence;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/**
 * Carries out {@code colltune investigate} on benchmark files, without MPI. It finds the spikes in their times, says
 * what may cause them, and gives the command for a live {@link Investigation} that would settle the cause. The
 * resulting {@link Spike} is printed, and written as a report and a ticket. It never holds a fix, since nothing is
 * measured.
 *
 * <p>A curve is the times, over message sizes, of runs that are alike in all else. A jump is a change of the time
 * between two neighbouring sizes or rank counts that neither their growth nor noise explains.
 */
public final class FileInvestigation {
    /** The most spikes that are listed beside the main spike. Further spikes are only counted. */
    private static final int LISTED = 8;

    /** The most steps in the times that the report names as too noisy to judge. */
    private static final int DOUBTFUL = 3;

    /**
     * A jump in the times, between two sizes or, if {@code overRanks}, between two rank counts. {@code curve} and
     * {@code bytes} belong to the slow side of the jump.
     */
    private record Found(FileCurve curve, Jump jump, boolean overRanks, long bytes) {}

    /** Where the times come from: the files, described in words, and whether nobody has said which Open MPI ran. */
    public record Source(String files, boolean assumesVersion) {}

    private final Version version;
    private final McaSet given;
    private final List<String> unlike;

    /** For each curve and size, the microseconds of each run. */
    private final Map<FileCurve, NavigableMap<Long, List<Double>>> curves = new LinkedHashMap<>();

    /**
     * Starts an investigation without any times; {@link #add} supplies them.
     *
     * @param given the MCA parameters that the runs had beside the parameters that the files name
     * @param unlike sentences about files that should have equal times and do not
     */
    public FileInvestigation(Version version, McaSet given, List<String> unlike) {
        this.unlike = unlike;
        this.version = version;
        this.given = given;
    }

    public void add(FileCurve curve, long bytes, double usec) {
        curves.computeIfAbsent(curve, _ -> new TreeMap<>())
                .computeIfAbsent(bytes, _ -> new ArrayList<>())
                .add(usec);
    }

    /**
     * Reports the spike that matters most, and lists the others.
     *
     * @param asked the size that the user asks about, if any
     */
    public Spike run(OptionalLong asked, Source source) throws IOException {
        if (curves.isEmpty()) {
            throw Failure.usage("the files hold no time of a call that succeeded");
        }
        List<Found> found = search(asked);
        return found.isEmpty() ? reportNoSpike(source) : report(found, source);
    }

    /**
     * Returns all jumps, the most important first. Jumps in Open MPI come before jumps in other libraries, and the
     * default comes before forced algorithms, since jobs run the default. Then nearness to the size that was asked for
     * counts, then whether warm-up may explain the jump, and last the height of the jump.
     */
    private List<Found> search(OptionalLong asked) {
        long points = points();
        List<Found> found = new ArrayList<>();
        // withRanks(2) makes one key of the curves that differ only in their rank count.
        Map<Map.Entry<FileCurve, Long>, NavigableMap<Long, List<Double>>> byRanks = new LinkedHashMap<>();
        curves.forEach((curve, times) -> {
            Jumps.overSizes(times, points).forEach(jump -> found.add(new Found(curve, jump, false, jump.slowSide())));
            times.forEach(
                    (bytes, usec) -> byRanks.computeIfAbsent(Map.entry(curve.withRanks(2), bytes), _ -> new TreeMap<>())
                            .put((long) curve.series().shape().ranks(), usec));
        });
        byRanks.forEach((key, times) -> Jumps.overRanks(times, points)
                .forEach(jump -> found.add(
                        new Found(key.getKey().withRanks((int) jump.slowSide()), jump, true, key.getValue()))));
        found.sort(Comparator.comparing(
                        (Found each) -> each.curve().otherLibrary().isPresent())
                .thenComparing(each -> !each.curve().choice().isDefault())
                .thenComparingLong(each -> asked.isEmpty() || each.bytes() == 0
                        ? 0
                        : Math.round(Math.abs(Math.log((double) each.bytes() / asked.getAsLong()) / Math.log(2))))
                .thenComparing(this::mayBeWarmUp)
                .thenComparingDouble(each -> -each.jump().factor()));
        return found;
    }

    /** Counts the sizes of all curves. The more there are, the higher a step must be to stand out from noise. */
    private long points() {
        return curves.values().stream().mapToLong(Map::size).sum();
    }

    /** Describes the largest steps in these curves that are too noisy for a verdict. */
    private List<String> doubtfulSteps(Collection<FileCurve> among) {
        return among.stream()
                .flatMap(curve -> Jumps.withinNoise(times(curve), points()).stream()
                        .map(step -> new Found(curve, step, false, step.slowSide())))
                .sorted(Comparator.comparingDouble(each -> -each.jump().factor()))
                .limit(DOUBTFUL)
                .map(each -> "Too noisy to judge" + (among.size() > 1 ? ", in " + each.curve() : "") + ": "
                        + describe(each) + " That step is "
                        + Texts.factor(each.jump().factor())
                        + " beyond what the size explains, and noise would explain up to "
                        + Texts.factor(each.jump().chance()) + " here.")
                .toList();
    }

    /** What the answer takes for granted about a curve. */
    private List<String> assumptions(FileCurve curve) {
        List<String> assumptions = new ArrayList<>();
        if (!curve.typeIsStated() && !curve.series().collective().has(Collective.Trait.NO_DATA)) {
            assumptions.add("The files name no datatype. "
                    + (curve.type() == Datatype.CHAR
                            ? "Some sizes are no whole number of ints, so char"
                            : "So " + curve.type())
                    + " is assumed; --datatype gives another.");
        }
        if (curve.otherLibrary().isEmpty()) {
            assumptions.add(
                    "It is assumed that " + (curve.choice().isDefault() ? "no algorithm was forced, and that " : "")
                            + "the runs had no MCA settings but those that the files or --mca show.");
            hanCaveat(curve).ifPresent(assumptions::add);
        }
        return assumptions;
    }

    private boolean mayBeWarmUp(Found found) {
        return !found.overRanks() && found.bytes() == times(found.curve()).firstKey();
    }

    private NavigableMap<Long, List<Double>> times(FileCurve curve) {
        return curves.getOrDefault(curve, Collections.emptyNavigableMap());
    }

    private Spike report(List<Found> found, Source source) throws IOException {
        Found main = found.getFirst();
        FileCurve curve = main.curve();
        Jump jump = main.jump();
        // A peak has a jump on each side, and what changes at either may be its cause.
        List<Found> sides = found.stream()
                .filter(each -> each.curve().equals(curve)
                        && each.bytes() == main.bytes()
                        && each.overRanks() == main.overRanks())
                .toList();
        List<String> evidence = new ArrayList<>();
        Suspect suspect = suspect(main);
        for (Found side : sides) {
            Suspect own = suspect(side);
            suspect = own.likely() && !suspect.likely() ? own : suspect;
            evidence.add(describe(side));
        }
        evidence.add((jump.launches() == 1
                        ? "It was timed once"
                        : "These are medians of " + jump.launches() + " runs or more")
                + "; noise would explain a step of up to " + Texts.factor(jump.chance()) + ".");
        if (mayBeWarmUp(main)) {
            evidence.add("It is the first size of the run, which may include setting up connections.");
        }
        List<Long> sizes = main.overRanks()
                ? List.of(main.bytes())
                : sides.stream()
                        .flatMap(side ->
                                Stream.of(side.jump().below(), side.jump().above()))
                        .distinct()
                        .sorted()
                        .toList();
        List<Spike.Alternative> alternatives = alternatives(curve, sizes);
        faster(alternatives, main.bytes()).ifPresent(evidence::add);
        List<String> others = others(found, sides);
        evidence.addAll(others);
        evidence.addAll(doubtfulSteps(List.of(curve)));
        evidence.addAll(unlike);
        evidence.addAll(assumptions(curve));
        // One disturbed moment makes a peak of any height, and a busy machine makes many.
        boolean sure = jump.launches() >= Thresholds.LEAST_LAUNCHES
                || (jump.isFarBeyondNoise() && sides.size() == 1 && others.size() <= LISTED && !mayBeWarmUp(main));
        String at = main.overRanks() ? "on " + jump.slowSide() + " ranks" : "at " + Texts.size(main.bytes());
        return new Spike(
                Json.FORMAT,
                curve.series().collective() + " of " + Texts.size(main.bytes()) + " on "
                        + curve.series().shape() + (curve.choice().isDefault() ? "" : ", with " + curve.algorithm()),
                main.bytes(),
                true,
                true,
                suspect.cause(),
                sure ? Confidence.HIGH : mayBeWarmUp(main) && jump.launches() == 1 ? Confidence.LOW : Confidence.MEDIUM,
                "There is a spike " + at + ". " + suspect.text(),
                environment(curve, source),
                found.stream()
                        .filter(each -> !each.overRanks() && each.curve().equals(curve))
                        .map(each -> Spike.Edge.of(
                                each.jump().below(),
                                each.jump().above(),
                                each.jump().rises(),
                                each.jump().factor()))
                        .toList(),
                evidence,
                medians(curve, times(curve).keySet()),
                alternatives,
                List.of(),
                command(curve, main.bytes() == 0 ? List.of() : List.of("--size", option(main.bytes()))));
    }

    private String environment(FileCurve curve, Source source) {
        return "From " + source.files() + "; "
                + curve.otherLibrary()
                        .orElse("Open MPI " + version
                                + (source.assumesVersion() ? " is assumed, so give --target if another ran" : ""))
                + (curve.mcaSet().isEmpty() ? "" : "; " + curve.mcaSet());
    }

    private Suspect suspect(Found found) throws IOException {
        Suspects suspects = new Suspects(version, found.curve(), given);
        return found.overRanks() ? suspects.overRanks(found.jump(), found.bytes()) : suspects.overSizes(found.jump());
    }

    private static String describe(Found found) {
        Jump jump = found.jump();
        String below = Texts.time(jump.timeBelow());
        String above = Texts.time(jump.timeAbove());
        if (found.overRanks()) {
            return (found.bytes() == 0 ? "A call" : Texts.size(found.bytes())) + " takes " + below + " on "
                    + jump.below()
                    + " ranks and " + above + " on " + jump.above() + ": "
                    + Texts.count(jump.above() - jump.below(), "more rank")
                    + (jump.rises()
                            ? ", and " + Texts.factor(jump.timeAbove() / jump.timeBelow()) + " the time."
                            : ", yet " + Texts.factor(jump.factor()) + " faster.");
        }
        String times = "The time goes from " + below + " at " + Texts.size(jump.below()) + " to " + above + " at "
                + Texts.size(jump.above());
        long calls = Math.ceilDiv(jump.above(), jump.below());
        double together = calls * jump.timeBelow();
        if (!jump.rises()) {
            return times + ": the larger message is " + Texts.factor(jump.factor()) + " faster.";
        }
        return times + ", by " + Texts.factor(jump.timeAbove() / jump.timeBelow()) + "."
                + (together >= jump.timeAbove()
                        ? ""
                        : (calls == 2 ? " Two halves" : " " + calls + " smaller calls") + " would be faster: "
                                + Texts.time(together) + " together"
                                + (jump.above() % jump.below() == 0 ? "." : " at most."));
    }

    /**
     * Describes the jumps that the report has not told yet. Each place gets one line, however many sizes show a jump
     * between two rank counts, or however many rank counts show a jump at one size.
     */
    private List<String> others(List<Found> found, List<Found> told) throws IOException {
        Set<List<Object>> places = new HashSet<>();
        List<Found> rest = found.stream()
                .filter(each -> places.add(
                        each.overRanks()
                                ? List.of(
                                        each.curve().withRanks(2),
                                        each.jump().below(),
                                        each.jump().above())
                                : List.of(each.curve().withRanks(2), each.bytes())))
                .filter(each -> !told.contains(each))
                .toList();
        List<String> lines = new ArrayList<>();
        for (Found other : rest.stream().limit(LISTED).toList()) {
            Suspect suspect = suspect(other);
            lines.add("Also in " + other.curve() + ": " + describe(other)
                    + (suspect.cause() == Cause.UNKNOWN ? "" : " " + suspect.text()));
        }
        if (rest.size() > LISTED) {
            lines.add("And " + (rest.size() - LISTED) + " more. --collective, --ranks and --size narrow the search.");
        }
        return lines;
    }

    /** Returns this curve's times first, and then the times of the curves that differ only in their algorithm. */
    private List<Spike.Alternative> alternatives(FileCurve own, Collection<Long> sizes) {
        List<Spike.Alternative> all =
                new ArrayList<>(List.of(new Spike.Alternative(own.algorithm(), medians(own, sizes), false)));
        for (FileCurve other : curves.keySet()) {
            if (!other.equals(own)
                    && other.with(own.choice()).equals(own)
                    && times(other).keySet().containsAll(sizes)) {
                all.add(new Spike.Alternative(
                        other.algorithm(),
                        medians(other, sizes),
                        Catalog.needs(own.series().collective(), other.choice()).contains(Assumption.COMMUTATIVE)));
            }
        }
        return all;
    }

    private static Optional<String> faster(List<Spike.Alternative> alternatives, long bytes) {
        ToDoubleFunction<Spike.Alternative> time = each -> each.usec().getOrDefault(bytes, Double.NaN);
        double own = time.applyAsDouble(alternatives.getFirst());
        return alternatives.stream()
                .min(Comparator.comparingDouble(time))
                .filter(best -> own / time.applyAsDouble(best) >= Thresholds.FIX_HELPS)
                .map(best -> "In these files " + best.name() + " is " + Texts.factor(own / time.applyAsDouble(best))
                        + " faster at " + Texts.size(bytes) + ".");
    }

    private Optional<String> hanCaveat(FileCurve curve) {
        Series series = curve.series();
        return series.shape().ppn() == 0
                        && series.shape().ranks() > 2
                        && version.hanPriority() > Mca.TUNED_PRIORITY
                        && series.collective().isTakenByHan(version, true)
                        && Mca.selects(curve.parameters(version).with(given).get("coll"), "han")
                ? Optional.of("The layout is not known. On several hosts with more than one rank on any, han gets this"
                        + " call instead of tuned. Give --ppn to see that.")
                : Optional.empty();
    }

    /** Returns the report for files in which no spike was found. */
    private Spike reportNoSpike(Source source) {
        FileCurve curve = Collections.max(
                curves.keySet(),
                Comparator.comparing((FileCurve each) -> each.otherLibrary().isEmpty())
                        .thenComparing(each -> each.choice().isDefault())
                        .thenComparingInt(each -> times(each).size()));
        NavigableMap<Long, List<Double>> times = times(curve);
        String span = Texts.size(times.firstKey()) + (times.size() == 1 ? "" : " to " + Texts.size(times.lastKey()));
        List<String> doubtful = doubtfulSteps(curves.keySet());
        List<String> evidence = new ArrayList<>(unlike.stream().skip(1).toList());
        evidence.addAll(
                doubtful.isEmpty()
                        ? List.of(
                                "In " + Texts.count(curves.size(), "curve") + " of " + Texts.count(points(), "point")
                                        + ", no larger message is clearly faster, no split of a call would be, and no nearby rank count is far slower.")
                        : doubtful);
        evidence.add("A spike between the measured sizes would not show.");
        evidence.addAll(assumptions(curve));
        return new Spike(
                Json.FORMAT,
                curve.series().collective() + " of " + span + " on "
                        + curve.series().shape(),
                times.lastKey(),
                true,
                false,
                Cause.UNKNOWN,
                doubtful.isEmpty() && curves.values().stream().anyMatch(each -> each.size() > 2)
                        ? Confidence.MEDIUM
                        : Confidence.LOW,
                (unlike.isEmpty() ? "" : unlike.getFirst() + " ")
                        + "No spike stands out from the noise."
                        + (doubtful.isEmpty() ? "" : " But the times have large steps, which more runs would settle."),
                environment(curve, source),
                List.of(),
                evidence,
                medians(curve, times.keySet()),
                alternatives(curve, new TreeSet<>(List.of(times.firstKey(), times.lastKey()))),
                List.of(),
                command(
                        curve,
                        times.size() == 1
                                ? List.of()
                                : List.of("--sizes", option(times.firstKey()) + ":" + option(times.lastKey()))));
    }

    private NavigableMap<Long, Double> medians(FileCurve curve, Collection<Long> sizes) {
        NavigableMap<Long, Double> medians = new TreeMap<>();
        sizes.forEach(bytes ->
                medians.put(bytes, Scan.median(requireNonNull(times(curve).get(bytes)))));
        return medians;
    }

    /** Returns the command for a live investigation of a curve, without the parameters whose values are private. */
    private String command(FileCurve curve, List<String> sizes) {
        Shape shape = curve.series().shape();
        List<String> words = new ArrayList<>(List.of(
                "colltune",
                "investigate",
                "--collective",
                curve.series().collective().toString(),
                "--ranks",
                Integer.toString(shape.ranks())));
        words.addAll(shape.ppn() == 0 ? List.of() : List.of("--ppn", Integer.toString(shape.ppn())));
        words.addAll(sizes);
        words.addAll(
                curve.type().bytes() == Long.BYTES
                        ? List.of("--datatype", curve.type().toString())
                        : List.of());
        McaSet set = curve.parameters(version).with(given);
        words.addAll(set.filter(name -> Secrets.parameter(name, set.get(name)).equals(set.get(name)))
                .arguments());
        return Shell.join(words);
    }

    /** Writes a size as an option takes it, such as 64K for 64 KiB. */
    private static String option(long bytes) {
        return Sizes.format(bytes).replaceAll(" |i?B", "");
    }
}
