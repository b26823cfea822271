package colltune.importer;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.algorithms.Owner;
import colltune.algorithms.Parameter;
import colltune.algorithms.Sizes;
import colltune.algorithms.Version;
import colltune.model.Measurement;
import colltune.model.Router;
import colltune.model.Shape;
import colltune.rules.Components;
import colltune.rules.Finding;
import colltune.rules.LaunchLine;
import colltune.rules.McaEffect;
import colltune.rules.McaSettings;
import colltune.rules.Setting;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Works out from a launch's settings what one benchmark table really measured: the layout, the algorithm that ran, and
 * the other settings that can change the times. The algorithm need not be the forced one, since Open MPI ignores
 * forcing in several cases, such as when han takes the call.
 *
 * <p>{@code import}, {@code compare} and {@code investigate} label the table's rows with the result, so that no time is
 * credited to an algorithm that did not run. The other settings go into the column mca_set, and rows that differ in
 * that column never count as repeats of each other.
 */
final class LoggedRun {
    /** The releases to assume if the user names no version. A finding is then reported only if it holds in both. */
    private static final List<Version> ASSUMED_RELEASES = List.of(new Version(4, 1, 8), new Version(5, 0, 11));

    /** If the user names no version, an algorithm that only this release has is recognised too. */
    private static final Version NEWEST = new Version(6, 0, 0);

    /** The MCA parameters that can change times: those of collectives, transports and the placing of ranks. */
    private static final Pattern AFFECTS_TIMES = Pattern.compile("(?!.*(verbose|warn))"
            + "((coll|pml|btl|mtl|smsc|op|opal_common|hwloc|rmaps)(_\\w+)?|mpi_(yield_when_idle|leave_pinned\\w*))");

    /** The environment variables that can change times: those of network, collective and other MPI libraries. */
    private static final Pattern TRANSPORT_VARIABLE =
            Pattern.compile("(UCX|UCC|HCOLL|FI|PSM[23]?|SHARP|I_MPI|MPIR_CVAR|MPICH|MV2)_\\w+|LD_PRELOAD");

    /** Variables whose values may be stored. They name transports and sizes, so they hold no passwords. */
    private static final Pattern STORABLE_VARIABLE =
            Pattern.compile("\\w+_(TLS|CLS|DEVICES|PROVIDER|THRESH|SCHEME|MAIN_IB)|HCOLL_ENABLE\\w*");

    /**
     * A UCX setting that may be stored because its value is a switch or a number. Other values of UCX, such as the keys
     * of a network, stay hidden.
     */
    private static final Pattern PLAIN_UCX_SETTING = Pattern.compile(
            "UCX_\\w+=(?i:y|n|yes|no|on|off|try|auto|inf)|UCX_\\w+_(LEN|SIZE|RAILS|LANES|EPS|BUFS|SL|INDEX|CLASS|MTU|COUNT|INLINE|BATCH|CACHE|MODE|ENABLE)=\\d{1,9}(?i:[kmg]b?)?");

    /** The launcher's options that map or bind ranks, or that name a file of MCA parameters. */
    private static final Pattern PLACEMENT = Pattern.compile("(map|rank)-by|bind-to(-\\w+)?|by(core|node|slot|socket)"
            + "|cpu-(bind|set|list)|distribution|npersocket|rankfile|tune|am|cpus-per-\\w+|use-hwthread-cpus|hint");

    private static final Pattern HOSTS = Pattern.compile("host|(default-)?hostfile|nodelist");
    private static final Map<String, String> SYNONYMS =
            Map.of("cpu_bind", "cpu-bind", "rf", "rankfile", "H", "host", "hosts", "host", "machinefile", "hostfile");
    private static final Map<String, String> SRUN_SYNONYMS = Map.of("m", "distribution", "w", "nodelist");

    private final Section section;
    private final Collective collective;
    private final LaunchLine launch;
    private final McaSettings settings;
    private final ImportOptions options;
    private final Consumer<String> notes;
    /** The MCA parameters that the algorithm and its parameters already express, so {@link #mcaSet} leaves them out. */
    private final Set<String> absorbed = new HashSet<>();

    LoggedRun(Section section, ImportOptions options, Consumer<String> notes) {
        this.section = section;
        this.collective = section.collective();
        this.launch = section.launch();
        this.settings = launch.settings();
        this.options = options;
        this.notes = notes;
    }

    /** What {@code colltune check} would say of the launch's settings, except for checks that need the job's files. */
    List<Finding> findings() {
        List<Finding> findings =
                new ArrayList<>(McaEffect.check(settings, options.target().orElse(ASSUMED_RELEASES.getLast())));
        if (options.target().isEmpty()) {
            findings.retainAll(Set.copyOf(McaEffect.check(settings, ASSUMED_RELEASES.getFirst())));
        }
        findings.addAll(launch.findings());
        return findings;
    }

    /**
     * The table's rank count and ranks per host. A table of IMB may have fewer ranks than the launch, and then ran on
     * the launch's first ranks.
     */
    Origin layout() {
        LaunchLayout layout = LaunchLayout.of(launch);
        int ranks = section.ranks() > 0 ? section.ranks() : layout.ranks();
        int ppn = ranks == layout.ranks() ? layout.ppn() : layout.inBlocks() ? Math.min(ranks, layout.ppn()) : 0;
        return new Origin(ranks, ppn, "", Map.of());
    }

    /**
     * Whether the launch tries to force an algorithm for this collective. A setting that is misplaced after the
     * program's name, where Open MPI never sees it, counts too.
     */
    boolean triesForcing() {
        return settings.get(Mca.forcedAlgorithm(collective)).isPresent()
                || launch.arguments().contains(Mca.forcedAlgorithm(collective));
    }

    /**
     * The layout and the algorithm that ran. The algorithm is an empty string if nothing shows it.
     *
     * @param given what the user's options and the file's name say
     * @param logShowsForcing whether some launch of the log tries to force an algorithm for this collective. A launch
     *     line that forces none then ran the default
     */
    Origin origin(Origin given, boolean logShowsForcing) {
        Origin layout = layout().or(given);
        Map<Parameter, Integer> parameters = new EnumMap<>(Parameter.class);
        for (Parameter parameter : Parameter.values()) {
            parameters.put(parameter, number(parameter.variable(collective)));
        }
        // Forcing a fan-out of 0 gives one chain.
        if (settings.value(Parameter.FANOUT.variable(collective)).equals("0")) {
            parameters.put(Parameter.FANOUT, 1);
        }
        Origin origin =
                new Origin(layout.ranks(), layout.ppn(), algorithm(given, logShowsForcing), parameters).or(given);
        if (origin.algorithm().isEmpty()) {
            return origin;
        }
        origin = correctedForOtherComponents(origin);
        if (!given.algorithm().isEmpty()
                && Catalog.parse(collective, given.algorithm()) != Catalog.parse(collective, origin.algorithm())) {
            notes.accept("by its launch line a run is of " + origin.algorithm() + ", so it is not taken as "
                    + given.algorithm());
        }
        Catalog.parameters(collective, origin.choice(collective))
                .forEach(parameter -> absorbed.add(parameter.variable(collective)));
        return origin;
    }

    /**
     * The algorithm that tuned would run under the launch's settings: the forced algorithm, or "default" if none is
     * forced or the forcing has no effect. Returns an empty string if the log cannot tell, such as when the value is a
     * shell variable.
     */
    private String algorithm(Origin given, boolean logShowsForcing) {
        Optional<Setting> forced = settings.get(Mca.forcedAlgorithm(collective));
        if (forced.isEmpty()) {
            if (logShowsForcing && (triesForcing() || !launch.launcher().isEmpty())) {
                if (triesForcing()) {
                    notes.accept("so the default ran");
                }
                return "default";
            }
            if (given.algorithm().isEmpty() && !launch.launcher().isEmpty()) {
                notes.accept("no algorithm is forced for " + collective + " in the log, so it is taken as the default");
                return "default";
            }
            return "";
        }
        if (forced.get().isUnexpanded()) {
            return "";
        }
        String value = forced.get().value().strip();
        Optional<String> named = options.target()
                .map(Stream::of)
                .orElse(Stream.of(ASSUMED_RELEASES.getLast(), NEWEST))
                .flatMap(version -> McaEffect.named(value, version, collective).stream())
                .map(algorithm -> Catalog.label(collective, algorithm.id()))
                .findFirst();
        if (named.isEmpty()) {
            if (!value.equals("0") && !value.equalsIgnoreCase("ignore")) {
                notes.accept(collective + " has no algorithm '" + value + "', so the default ran");
            }
            return "default";
        }
        if (settings.isOn(Mca.USE_RULES)) {
            return named.get();
        }
        if (settings.get(Mca.USE_RULES).isPresent()) {
            return "default";
        }
        // A site's parameter file may have turned on dynamic rules, which forcing needs, and the log cannot show that
        // file. The user settles the question with --algorithm.
        notes.accept("without " + Mca.USE_RULES + " the default may have run in place of " + named.get()
                + ". Unless a parameter file set that switch, give --algorithm default");
        return given.algorithm().isEmpty()
                ? ""
                : Catalog.parse(collective, given.algorithm()) == 0 ? "default" : named.get();
    }

    /**
     * Corrects the algorithm where a component other than tuned takes the call, since forcing then does nothing.
     * Settings of han can also name the algorithm, such as "han_simple".
     */
    private Origin correctedForOtherComponents(Origin origin) {
        boolean forced = HanChoices.isNumbered(origin.choice(collective));
        if (forced && !Mca.selects(settings.value("coll"), "tuned")) {
            return origin.withAlgorithm("default");
        }
        for (Components.Rival rival : Components.rivals(settings)) {
            if (forced && Components.serves(rival.name(), collective)) {
                notes.accept("coll/" + rival.name() + " outranks tuned, so " + origin.algorithm() + " did not run"
                        + (rival.optional() ? " if " + rival.name() + " was built" : ""));
                return rival.optional() ? origin : origin.withAlgorithm("default");
            }
        }
        // Whether han is told to pass the whole call on to tuned.
        boolean handedOver = settings.number(Mca.hanModule(collective), 0) == Mca.HAN_TO_TUNED;
        if (forced && handedOver) {
            absorbed.add(Mca.hanModule(collective));
            return origin;
        }
        Version version = options.target().orElse(ASSUMED_RELEASES.getLast());
        if (origin.ranks() == 0
                || Router.owner(version, true, collective, new Shape(origin.ranks(), origin.ppn()).stated())
                        != Owner.HAN
                || !Components.hanOutranksTuned(settings, version)) {
            return origin;
        }
        if (forced && triesForcing()) {
            boolean sure = options.target().isPresent()
                    || settings.get("coll_han_priority").isPresent();
            notes.accept((sure ? "" : "from Open MPI 5 on, ") + "han takes " + collective
                    + " in this layout and ignores the forced algorithm"
                    + (sure ? ", so the default ran" : ". Give --target to say which version ran"));
            return sure ? origin.withAlgorithm("default") : origin;
        }
        String hanAlgorithm = settings.value(Mca.hanAlgorithm(collective));
        if (forced || !(handedOver || hanAlgorithm.matches("intra|simple"))) {
            return origin;
        }
        absorbed.add(handedOver ? Mca.hanModule(collective) : Mca.hanAlgorithm(collective));
        return origin.withAlgorithm(handedOver ? "tuned_table" : "han_" + hanAlgorithm);
    }

    /**
     * The text for the column mca_set: all that can change the times beside the layout and the algorithm, as in
     * "bind-to=core pml=ucx". Call it after {@link #origin}.
     *
     * @param ppn the ranks per host, or 0 if they are not known. A hash of the list of hosts is then part of the text,
     *     since other hosts may mean another layout
     * @param placeholder gives the text to store in place of a value that may be a password
     */
    String mcaSet(Choice choice, int ppn, UnaryOperator<String> placeholder) {
        Map<String, String> set = new TreeMap<>();
        set.putAll(stated(launch, setting -> setsApart(setting, choice), placeholder));
        for (int i = 0; i < launch.laterParts().size(); i++) {
            String part = "part" + (i + 2) + ".";
            stated(
                            launch.laterParts().get(i),
                            setting -> AFFECTS_TIMES.matcher(setting.name()).matches(),
                            placeholder)
                    .forEach((name, value) -> set.put(part + name, value));
        }
        launchOptions().forEach((name, value) -> {
            if (PLACEMENT.matcher(name).matches() && !value.matches("(?i)ppr:\\d+:node")) {
                set.put(name, value.isEmpty() ? "1" : value);
            } else if (ppn == 0 && HOSTS.matcher(name).matches()) {
                // A list of hosts can be long, and every row repeats it.
                set.put(name, "#" + Integer.toHexString(value.hashCode()));
            }
        });
        if (launch.launcher().contains("/")) {
            set.put("launcher", launch.launcher());
        }
        if (!section.library().other().isEmpty()) {
            set.put(Measurement.LIBRARY, section.library().other().replace(' ', '_'));
        }
        if (!section.library().release().isEmpty()) {
            set.put(Measurement.RELEASE, section.library().release());
        }
        if (section.derived()) {
            set.put("datatype", "derived");
        }
        return set.entrySet().stream().map(String::valueOf).collect(Collectors.joining(" "));
    }

    /**
     * The MCA settings that pass the filter and the transports' environment variables, for one part of a launch line.
     * The parts of a line are separated by ":".
     */
    private Map<String, String> stated(LaunchLine part, Predicate<Setting> chosen, UnaryOperator<String> placeholder) {
        Map<String, String> stated = new TreeMap<>();
        for (Setting setting : part.settings().all().stream().filter(chosen).toList()) {
            String shown = options.shown().apply(setting.name(), setting.value());
            stated.put(setting.name(), shown.equals(setting.value()) ? shown : placeholder.apply(setting.value()));
        }
        part.variables().forEach((name, variable) -> {
            if (TRANSPORT_VARIABLE.matcher(name).matches() && !name.contains("LOG")) {
                stated.put(
                        name,
                        STORABLE_VARIABLE.matcher(name).matches()
                                        || PLAIN_UCX_SETTING
                                                .matcher(name + "=" + variable.value())
                                                .matches()
                                ? variable.value()
                                : placeholder.apply(variable.value()));
            }
        });
        return stated;
    }

    /** The launcher's options from all parts of the launch line. Synonyms, such as -H and --host, get one name. */
    private Map<String, String> launchOptions() {
        Map<String, String> launcherSynonyms = launch.kind().equals("srun") ? SRUN_SYNONYMS : Map.of();
        Map<String, String> all = new TreeMap<>();
        Stream.concat(Stream.of(launch), launch.laterParts().stream())
                .forEach(part -> part.options()
                        .forEach((name, value) -> all.merge(
                                launcherSynonyms.getOrDefault(name, SYNONYMS.getOrDefault(name, name)),
                                value,
                                (a, b) -> a + ":" + b)));
        return all;
    }

    /** Whether a setting can change this table's times, and so belongs in the column mca_set. */
    private boolean setsApart(Setting setting, Choice choice) {
        String name = setting.name();
        if (absorbed.contains(name) || !AFFECTS_TIMES.matcher(name).matches()) {
            return false;
        }
        if (!name.startsWith("coll_tuned_") || name.equals("coll_tuned_priority") || name.equals(Mca.RULES_FILE)) {
            return true;
        }
        // Of tuned's other parameters, only two kinds matter. The built-in table reads some parameters of forced
        // algorithms. And forcing another collective matters if an algorithm calls that collective, or if it is the
        // barrier with which a benchmark starts each call.
        boolean readByBuiltInTable = choice.isDefault()
                && name.startsWith(Mca.forcedAlgorithm(collective))
                && name.matches(".*(bcast_algorithm_knomial_radix|(alltoall|scatter)_algorithm_max_requests)")
                && number(name) != (name.endsWith("radix") ? Parameter.RADIX.builtIn() : 0);
        return readByBuiltInTable
                || (settings.isOn(Mca.USE_RULES)
                        && !setting.value().matches("0|ignore")
                        && Stream.concat(
                                        collective.inner(options.target().orElse(ASSUMED_RELEASES.getLast())).stream(),
                                        Stream.of(Collective.BARRIER).filter(barrier -> barrier != collective))
                                .map(Mca::forcedAlgorithm)
                                .anyMatch(name::equals));
    }

    /** The value of a numeric MCA parameter, which may end in k or m. Returns 0 for any other value, or for none. */
    private int number(String name) {
        String value = settings.value(name);
        return value.matches("\\d{1,10}|\\d{1,6}[kKmM]") ? (int) Math.min(Integer.MAX_VALUE, Sizes.parse(value)) : 0;
    }
}
