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

/** What a launch's settings mean for one table: the layout, the choice that ran, and all else that sets it apart. */
final class LoggedRun {
    /** Where the version is not known, a finding must hold in both. */
    private static final List<Version> RELEASED = List.of(new Version(4, 1, 8), new Version(5, 0, 11));

    private static final Version NEWEST = new Version(6, 0, 0);
    private static final Pattern MATTERS = Pattern.compile("(?!.*(verbose|warn))"
            + "((coll|pml|btl|mtl|smsc|op|opal_common|hwloc|rmaps)(_\\w+)?|mpi_(yield_when_idle|leave_pinned\\w*))");
    private static final Pattern TRANSPORT_VARIABLE =
            Pattern.compile("(UCX|UCC|HCOLL|FI|PSM[23]?|SHARP|I_MPI|MPIR_CVAR|MPICH|MV2)_\\w+|LD_PRELOAD");
    /** These name transports and sizes, so their values are no passwords. */
    private static final Pattern OPEN_VARIABLE =
            Pattern.compile("\\w+_(TLS|CLS|DEVICES|PROVIDER|THRESH|SCHEME|MAIN_IB)|HCOLL_ENABLE\\w*");

    /** A switch or a size of UCX. Its other values stay hidden, and so do the keys of a network. */
    private static final Pattern PLAIN_UCX_SETTING = Pattern.compile(
            "UCX_\\w+=(?i:y|n|yes|no|on|off|try|auto|inf)|UCX_\\w+_(LEN|SIZE|RAILS|LANES|EPS|BUFS|SL|INDEX|CLASS|MTU|COUNT|INLINE|BATCH|CACHE|MODE|ENABLE)=\\d{1,9}(?i:[kmg]b?)?");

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
    /** The settings that the choice stands for. */
    private final Set<String> absorbed = new HashSet<>();

    LoggedRun(Section section, ImportOptions options, Consumer<String> notes) {
        this.section = section;
        this.collective = section.collective();
        this.launch = section.launch();
        this.settings = launch.settings();
        this.options = options;
        this.notes = notes;
    }

    /** What {@code check} would say of these settings, but for what needs the job's own files. */
    List<Finding> findings() {
        List<Finding> findings =
                new ArrayList<>(McaEffect.check(settings, options.target().orElse(RELEASED.getLast())));
        if (options.target().isEmpty()) {
            findings.retainAll(Set.copyOf(McaEffect.check(settings, RELEASED.getFirst())));
        }
        findings.addAll(launch.findings());
        return findings;
    }

    /** IMB runs smaller counts on the launch's first ranks. */
    Origin layout() {
        LaunchLayout layout = LaunchLayout.of(launch);
        int ranks = section.ranks() > 0 ? section.ranks() : layout.ranks();
        int ppn = ranks == layout.ranks() ? layout.ppn() : layout.inBlocks() ? Math.min(ranks, layout.ppn()) : 0;
        return new Origin(ranks, ppn, "", Map.of());
    }

    /** Whether the launch tries to force an algorithm for this collective, in the right place or not. */
    boolean triesForcing() {
        return settings.get(Mca.forcedAlgorithm(collective)).isPresent()
                || launch.arguments().contains(Mca.forcedAlgorithm(collective));
    }

    /**
     * The layout and the algorithm, which is empty if nothing tells it.
     *
     * @param outer what the user and the file's name say
     * @param sweep whether the log shows its forcing, so that a launch with none ran the default
     */
    Origin origin(Origin outer, boolean sweep) {
        Origin layout = layout().or(outer);
        Map<Parameter, Integer> parameters = new EnumMap<>(Parameter.class);
        for (Parameter parameter : Parameter.values()) {
            parameters.put(parameter, number(parameter.variable(collective)));
        }
        // Forcing a fan-out of 0 gives one chain.
        if (settings.value(Parameter.FANOUT.variable(collective)).equals("0")) {
            parameters.put(Parameter.FANOUT, 1);
        }
        Origin own = new Origin(layout.ranks(), layout.ppn(), algorithm(outer, sweep), parameters).or(outer);
        if (own.algorithm().isEmpty()) {
            return own;
        }
        own = throughRivals(own);
        if (!outer.algorithm().isEmpty()
                && Catalog.parse(collective, outer.algorithm()) != Catalog.parse(collective, own.algorithm())) {
            notes.accept("by its launch line a run is of " + own.algorithm() + ", so it is not taken as "
                    + outer.algorithm());
        }
        Catalog.parameters(collective, own.choice(collective))
                .forEach(parameter -> absorbed.add(parameter.variable(collective)));
        return own;
    }

    private String algorithm(Origin outer, boolean sweep) {
        Optional<Setting> forced = settings.get(Mca.forcedAlgorithm(collective));
        if (forced.isEmpty()) {
            if (sweep && (triesForcing() || !launch.launcher().isEmpty())) {
                if (triesForcing()) {
                    notes.accept("so the default ran");
                }
                return "default";
            }
            if (outer.algorithm().isEmpty() && !launch.launcher().isEmpty()) {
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
                .orElse(Stream.of(RELEASED.getLast(), NEWEST))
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
        // The log cannot show a site's file, which may have set the switch. --algorithm settles that.
        notes.accept("without " + Mca.USE_RULES + " the default may have run in place of " + named.get()
                + ". Unless a parameter file set that switch, give --algorithm default");
        return outer.algorithm().isEmpty()
                ? ""
                : Catalog.parse(collective, outer.algorithm()) == 0 ? "default" : named.get();
    }

    /** Forcing does nothing where another component has the call, and han's own settings are choices too. */
    private Origin throughRivals(Origin own) {
        boolean forced = HanChoices.isNumbered(own.choice(collective));
        if (forced && !Mca.selects(settings.value("coll"), "tuned")) {
            return own.withAlgorithm("default");
        }
        for (Components.Rival rival : Components.rivals(settings)) {
            if (forced && Components.serves(rival.name(), collective)) {
                notes.accept("coll/" + rival.name() + " outranks tuned, so " + own.algorithm() + " did not run"
                        + (rival.optional() ? " if " + rival.name() + " was built" : ""));
                return rival.optional() ? own : own.withAlgorithm("default");
            }
        }
        boolean handedOver = settings.number(Mca.hanModule(collective), 0) == Mca.HAN_TO_TUNED;
        if (forced && handedOver) {
            absorbed.add(Mca.hanModule(collective));
            return own;
        }
        Version version = options.target().orElse(RELEASED.getLast());
        if (own.ranks() == 0
                || Router.owner(version, true, collective, new Shape(own.ranks(), own.ppn()).stated()) != Owner.HAN
                || !Components.hanOutranksTuned(settings, version)) {
            return own;
        }
        if (forced && triesForcing()) {
            boolean sure = options.target().isPresent()
                    || settings.get("coll_han_priority").isPresent();
            notes.accept((sure ? "" : "from Open MPI 5 on, ") + "han takes " + collective
                    + " in this layout and ignores the forced algorithm"
                    + (sure ? ", so the default ran" : ". Give --target to say which version ran"));
            return sure ? own.withAlgorithm("default") : own;
        }
        String hans = settings.value(Mca.hanAlgorithm(collective));
        if (forced || !(handedOver || hans.matches("intra|simple"))) {
            return own;
        }
        absorbed.add(handedOver ? Mca.hanModule(collective) : Mca.hanAlgorithm(collective));
        return own.withAlgorithm(handedOver ? "tuned_table" : "han_" + hans);
    }

    /**
     * All that can change the times beside the layout and the choice. Call it after {@link #origin}.
     *
     * @param ppn 0 if it is not known, so that other hosts may mean another layout
     * @param standIn gives a text for a value that may not be stored
     */
    String mcaSet(Choice choice, int ppn, UnaryOperator<String> standIn) {
        Map<String, String> set = new TreeMap<>();
        set.putAll(stated(launch, setting -> setsApart(setting, choice), standIn));
        for (int i = 0; i < launch.laterParts().size(); i++) {
            String part = "part" + (i + 2) + ".";
            stated(
                            launch.laterParts().get(i),
                            setting -> MATTERS.matcher(setting.name()).matches(),
                            standIn)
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

    /** The chosen settings of one part of the launch, and the variables of its transports. */
    private Map<String, String> stated(LaunchLine part, Predicate<Setting> chosen, UnaryOperator<String> standIn) {
        Map<String, String> stated = new TreeMap<>();
        for (Setting setting : part.settings().all().stream().filter(chosen).toList()) {
            String shown = options.shown().apply(setting.name(), setting.value());
            stated.put(setting.name(), shown.equals(setting.value()) ? shown : standIn.apply(setting.value()));
        }
        part.variables().forEach((name, variable) -> {
            if (TRANSPORT_VARIABLE.matcher(name).matches() && !name.contains("LOG")) {
                stated.put(
                        name,
                        OPEN_VARIABLE.matcher(name).matches()
                                        || PLAIN_UCX_SETTING
                                                .matcher(name + "=" + variable.value())
                                                .matches()
                                ? variable.value()
                                : standIn.apply(variable.value()));
            }
        });
        return stated;
    }

    /** The options of all parts of the launch, each under one of its names. */
    private Map<String, String> launchOptions() {
        Map<String, String> own = launch.kind().equals("srun") ? SRUN_SYNONYMS : Map.of();
        Map<String, String> all = new TreeMap<>();
        Stream.concat(Stream.of(launch), launch.laterParts().stream())
                .forEach(part -> part.options()
                        .forEach((name, value) -> all.merge(
                                own.getOrDefault(name, SYNONYMS.getOrDefault(name, name)),
                                value,
                                (a, b) -> a + ":" + b)));
        return all;
    }

    private boolean setsApart(Setting setting, Choice choice) {
        String name = setting.name();
        if (absorbed.contains(name) || !MATTERS.matcher(name).matches()) {
            return false;
        }
        if (!name.startsWith("coll_tuned_") || name.equals("coll_tuned_priority") || name.equals(Mca.RULES_FILE)) {
            return true;
        }
        // The built-in table reads these parameters too, some algorithms call other collectives, and a benchmark starts
        // each call with a barrier.
        boolean inTable = choice.isDefault()
                && name.startsWith(Mca.forcedAlgorithm(collective))
                && name.matches(".*(bcast_algorithm_knomial_radix|(alltoall|scatter)_algorithm_max_requests)")
                && number(name) != (name.endsWith("radix") ? Parameter.RADIX.builtIn() : 0);
        return inTable
                || (settings.isOn(Mca.USE_RULES)
                        && !setting.value().matches("0|ignore")
                        && Stream.concat(
                                        collective.inner(options.target().orElse(RELEASED.getLast())).stream(),
                                        Stream.of(Collective.BARRIER).filter(barrier -> barrier != collective))
                                .map(Mca::forcedAlgorithm)
                                .anyMatch(name::equals));
    }

    /** Open MPI takes k, m and g after a number. */
    private int number(String name) {
        String value = settings.value(name);
        return value.matches("\\d{1,10}|\\d{1,6}[kKmM]") ? (int) Math.min(Integer.MAX_VALUE, Sizes.parse(value)) : 0;
    }
}
