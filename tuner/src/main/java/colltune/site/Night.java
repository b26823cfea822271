package colltune.site;

import colltune.algorithms.Collective;
import colltune.decide.Audit;
import colltune.decide.SetPlan;
import colltune.execute.SlowHosts;
import colltune.execute.Testbed;
import colltune.model.Failure;
import colltune.model.Journal;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.platform.Machine;
import colltune.rules.Audience;
import colltune.rules.Deployment;
import colltune.store.Event;
import colltune.store.Json;
import colltune.store.NightNote;
import colltune.store.RunFolder;
import colltune.store.RunInfo;
import colltune.tune.Schedule;
import colltune.tune.Session;
import colltune.tune.Sets;
import colltune.tune.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A night's steps: withdraw what is void or unsafe, look at what is deployed, tune what has changed or is stale, publish, and prove it. */
final class Night {
    /** The shares of a budget by which looking, tuning and judging must be over. */
    private static final double LOOKING = 0.2;

    static final double TUNING = 0.8;
    private static final double JUDGING = 0.95;

    private final Site site;
    private final Publisher publisher;
    private final Machine machine;
    private final Session session;
    private final Testbed testbed;
    private final Settings settings;
    private final Nightly.Options options;
    private final Map<String, String> identity;
    private final InEffect inEffect;
    private final List<String> withdrawn = new ArrayList<>();

    Night(
            Site site,
            Publisher publisher,
            Machine machine,
            Session session,
            Settings settings,
            Nightly.Options options) {
        this.site = site;
        this.publisher = publisher;
        this.machine = machine;
        this.session = session;
        this.settings = settings;
        this.options = options;
        testbed = session.preflight().testbed();
        identity = session.installation();
        inEffect = new InEffect(
                options.folder().toAbsolutePath().normalize(),
                site,
                machine,
                testbed,
                settings,
                publisher.place().kind());
    }

    List<String> withdrawn() {
        return withdrawn;
    }

    Event run(Progress progress) throws IOException {
        publisher.found(testbed.platform().unchanged());
        withdrawIfDamaged();
        withdrawIfChanged();
        withdraw(new Unsafe(testbed.platform().version(), settings.assumed()));
        publisher.refresh();

        SortedMap<String, Double> slow = SlowHosts.find(
                testbed,
                settings.shapes().getLast().ppn() > 0 ? machine.allocation().hosts() : 0,
                LOOKING * settings.budget());
        boolean usable = slow.isEmpty() || testbed.executor().leaveOut(slow.keySet());
        List<Shape> shapes = settings.shapes().stream()
                .filter(shape ->
                        usable && settings.layouts().of(shape.ranks()).stream().allMatch(testbed.executor()::fits))
                .toList();
        List<Series> wanted = settings.collectives().stream()
                .flatMap(collective -> shapes.stream().map(shape -> new Series(collective, shape)))
                .filter(settings.grid()::wants)
                .toList();
        String checksum = checksum();
        List<Event> comparable = site.history().stream()
                .filter(event -> event.endsANight() && isTonights(event))
                .toList();
        int since = lastFreshStart();
        List<Event> nights = comparable.stream()
                .filter(event -> event.number() > since && event.settings().equals(checksum))
                .toList();

        Lookout lookout = new Lookout(testbed, settings, shapes, publisher.deployed(), earlier(), options.seed());
        Set<Collective> due = Agenda.of(wanted, nights, Map.of(), List.of(), options.retuneAfter())
                .keySet();
        Lookout.View view = lookout.look(
                wanted.stream()
                        .filter(series -> !due.contains(series.collective()))
                        .toList(),
                (due.isEmpty() ? TUNING : LOOKING) * settings.budget(),
                progress.part(0, LOOKING));

        List<Audit.Finding> losing = lookout.losing(
                testbed.executor().now() + LOOKING / 2 * settings.budget(), progress.part(LOOKING, LOOKING));
        SortedMap<Collective, String> agenda =
                Agenda.of(wanted, nights, view.baseline(), losing, options.retuneAfter());
        if (!losing.isEmpty()) {
            withdraw(Withdrawal.ofLosers(publisher.deployed(), losing, settings.grid(), earlier()));
        }

        Map<String, Map<Long, Double>> baseline = new LinkedHashMap<>(view.baseline());
        double begun = testbed.executor().now();
        Portion portion = portion(
                Agenda.queue(agenda.keySet(), wanted, nights, view.baseline(), options.retuneAfter()), wanted, nights);
        Optional<Tuned> tuned = portion.taken().isEmpty()
                ? Optional.empty()
                : Optional.of(tune(part(portion), agenda, view.whole(), progress));
        Set<Integer> cutShort = tuned.map(Tuned::cutShort).orElse(Set.of());
        Event.Shortfall shortfall =
                portion.shortfall(cutShort, testbed.executor().now() - begun, view.whole());
        Map<String, Map<Long, Double>> fresh = tuned.map(
                        own -> Drift.baseline(own.outcome().sets().fit().profiles(), settings.grid()))
                .orElse(Map.of());
        baseline.putAll(fresh);
        Optional<ReleaseSets> promoted = tuned.flatMap(own -> own.decision().promoted());
        List<String> removed = tuned.map(own -> own.decision().removed()).orElse(List.of());
        if (promoted.isEmpty() && tuned.isPresent() && view.whole()) {
            widen(tuned.get().outcome().sets());
        }
        // A collective gets one further night to settle its rules. One that takes several nights has had that.
        List<String> retried = Stream.concat(
                        nights.isEmpty() ? Stream.empty() : nights.getLast().unsettled().stream(),
                        Stream.concat(
                                        Agenda.waiting(nights).stream(),
                                        shortfall.unfinished().stream().map(Series::parse))
                                .map(series -> series.collective().toString()))
                .toList();
        Event event = publisher.publish(
                promoted.isPresent() ? Event.Kind.PROMOTED : Event.Kind.KEPT,
                (wanted.isEmpty()
                                ? "no rank count can be measured without the slow hosts"
                                : reason(tuned, shortfall, view.whole()))
                        + (removed.isEmpty() ? "" : ". Withdrawn: " + String.join("; ", removed)),
                promoted,
                new Site.Night(
                        tuned.map(own -> Numbering.name(own.run())).orElse(""),
                        tuned.map(own -> own.outcome().summary().speedup()).orElse(view.speedup()),
                        Drift.between(comparable, baseline),
                        baseline,
                        checksum,
                        portion.taken().stream()
                                .filter(series -> testbed.executor().fits(series.shape())
                                        && !cutShort.contains(series.shape().ranks()))
                                .map(String::valueOf)
                                .filter(fresh::containsKey)
                                .toList(),
                        tuned.stream()
                                .flatMap(own -> own.decision().unsettled().stream())
                                .map(String::valueOf)
                                .filter(name -> !retried.contains(name))
                                .toList(),
                        slow.entrySet().stream()
                                .map(host -> host.getKey() + ", whose links take " + Texts.factor(host.getValue())
                                        + " as long as the others'")
                                .toList(),
                        inEffect.problems(),
                        shortfall));
        withdrawn.addAll(event.changedRelease() ? removed : List.of());
        if (tuned.isPresent()) {
            tuned.get()
                    .outcome()
                    .note(
                            tuned.get().run(),
                            note(
                                    tuned.get().run(),
                                    event.kind() == Event.Kind.PROMOTED,
                                    event.release(),
                                    event.reason()));
        }
        progress.step("proving that jobs get the release", JUDGING);
        // A rollback may have brought back a release that this night's settings did not write.
        Release current = site.current();
        if (current.id().equals(event.release())
                && site.releases()
                        .isUpToDate(
                                current, publisher.deployed(), publisher.place().origin())) {
            inEffect.prove(current, publisher.deployed(), event.number());
        }
        return event;
    }

    private static String reason(Optional<Tuned> tuned, Event.Shortfall shortfall, boolean allTimed) {
        List<String> parts = new ArrayList<>();
        tuned.map(own -> own.decision().reason())
                .filter(text -> !text.isEmpty())
                .ifPresent(parts::add);
        if (!shortfall.unfinished().isEmpty()) {
            parts.add("the time ran out before "
                    + Texts.list(shortfall.unfinished().stream()
                            .map(name -> Series.parse(name).collective())
                            .distinct()
                            .toList())
                    + " had been tuned to the end, so the next night goes on");
        }
        if (!allTimed) {
            parts.add("the time ran out before all deployed rules were timed, so give the night a larger --budget");
        }
        return parts.isEmpty() ? "nothing has changed, and the deployed rules hold" : String.join("; ", parts);
    }

    /** The number of the last event that voided what earlier nights had tuned: one on another installation, or one that dropped a release as damaged or as another installation's. */
    private int lastFreshStart() throws IOException {
        for (Event event : site.history().reversed()) {
            if ((event.kind() != Event.Kind.FAILED && !isTonights(event))
                    || (event.kind() == Event.Kind.WITHDRAWN
                            && site.releases().damage(event.previous()).isPresent())
                    || (event.changedRelease()
                            && event.kind() != Event.Kind.ROLLED_BACK
                            && site.releases()
                                    .getIfWhole(event.previous())
                                    .filter(dropped -> !dropped.changesTo(event.installation())
                                            .isEmpty())
                                    .isPresent())) {
                return event.number();
            }
        }
        return 0;
    }

    /** Takes nothing if timing the deployed rules has left too little of the night. */
    private Portion portion(List<Series> queue, List<Series> wanted, List<Event> nights) {
        double seconds = settings.budget() - testbed.executor().now();
        // Another transport would replace the rules of every collective, so exploring tunes them all.
        Portion portion = settings.explore() && !queue.isEmpty()
                ? new Portion(wanted, wanted, seconds)
                : Portion.of(
                        queue,
                        seconds,
                        nights.isEmpty() ? 0 : nights.getLast().shortfall().secondsPerSeries());
        try {
            if (!queue.isEmpty()) {
                var _ = new Schedule(testbed, part(portion));
            }
            return portion;
        } catch (Failure _) {
            return new Portion(queue, List.of(), seconds);
        }
    }

    /** The settings of a run that begins now. */
    private Settings part(Portion portion) {
        double now = testbed.executor().now();
        return settings.only(
                        portion.collectives(),
                        settings.shapes().stream()
                                .filter(shape -> portion.hasRankCount(shape.ranks()))
                                .toList())
                .withBudget(now + (settings.explore() ? TUNING : JUDGING) * (settings.budget() - now));
    }

    /** The line with which jobs get the rules of their kind of hardware. */
    String deploy() {
        return Deployment.sourcing(inEffect.entrance().resolve(Site.CURRENT));
    }

    private NightNote note(Path run, boolean promoted, String release, String reason) {
        return new NightNote(
                Json.FORMAT, site.path().toString(), Numbering.name(run), promoted, release, reason, deploy());
    }

    /** Gives the deployed sets to the jobs of new layouts, in which their rules held tonight and tonight's own were no better. */
    private void widen(Sets tonight) throws IOException {
        ReleaseSets deployed = publisher.deployed();
        Map<String, Audience> more = new TreeMap<>(tonight.audiences());
        more.keySet()
                .removeIf(folder -> !deployed.all().containsKey(folder) || !wasTimed(deployed.get(folder), tonight));
        ReleaseSets wider = deployed.alsoFor(more);
        if (!wider.equals(deployed)) {
            var _ = publisher.publish(
                    Event.Kind.REPUBLISHED,
                    "the same rules, now for " + wider.audience(SetPlan.TOP).describe(),
                    Optional.of(wider),
                    Site.Night.NONE);
        }
    }

    /** Whether the night has timed anything that a set changes. */
    private boolean wasTimed(Deployment set, Sets tonight) {
        return settings.rankCounts().stream().anyMatch(set.table()::hasRules)
                || (!set.transport().isEmpty()
                        && set.transport().equals(tonight.top().transport()));
    }

    /** A run, what is to become of its rules, and the rank counts that it had no time to tune and judge to the end. */
    private record Tuned(Path run, Session.Outcome outcome, Promotion.Decision decision, Set<Integer> cutShort) {}

    private Tuned tune(Settings part, Map<Collective, String> agenda, boolean allTimed, Progress progress)
            throws IOException {
        part.collectives()
                .forEach(collective -> progress.note("tuning " + collective + ", because "
                        + agenda.getOrDefault(collective, "--explore tunes every collective")));
        Path run = site.runs().next();
        Map<String, ReleaseSets> rejected = new Rejections(site, identity).over(publisher.deployed());
        Session.Outcome outcome;
        try (RunFolder folder = RunFolder.open(run, false)) {
            outcome = session.tune(folder, part, Rejections.start(publisher.deployed(), rejected.values(), earlier()));
        }
        outcome.note(run, note(run, false, "", "the night ended before its rules were judged"));
        Journal journal = outcome.sets().fit().journal();
        withdraw((_, collective, choice) -> journal.bars(collective, choice)
                ? Optional.of("tonight's run barred its algorithm, which hung, crashed or was wrong")
                : Optional.empty());
        Promotion.Decision decision = new Promotion(site, testbed, part, outcome.sets(), publisher.deployed(), rejected)
                .decide(
                        earlier().stream().map(Series::shape).toList(),
                        allTimed,
                        outcome.unfinished().isEmpty(),
                        JUDGING * settings.budget(),
                        progress.part(TUNING, JUDGING));
        return new Tuned(run, outcome, decision, decision.hurried() ? part.rankCounts() : outcome.unfinished());
    }

    /** Of all that changes what a series' times and rules would be. */
    private String checksum() {
        Map<String, String> described = new TreeMap<>(session.describe(settings));
        described
                .keySet()
                .removeAll(Set.of("collectives", "ranks", "ppn", RunInfo.LARGER_SIZES, "hosts", "launcher-args"));
        return Integer.toHexString(described.toString().hashCode());
    }

    private boolean isTonights(Event event) {
        return event.installation().entrySet().stream()
                .allMatch(fact -> fact.getValue().equals(identity.get(fact.getKey())));
    }

    /** The series that earlier nights have measured on this installation. One that promoted nothing may still have added a layout. */
    private Set<Series> earlier() throws IOException {
        return Drift.measured(site.history().stream().filter(this::isTonights).toList());
    }

    /** An earlier release may hold rules that were withdrawn for a reason, so the site starts again from none. */
    private void withdrawIfDamaged() throws IOException {
        Optional<String> damage = site.releases().damage(site.currentId());
        if (damage.isPresent()) {
            withdraw(new Withdrawal(
                    ReleaseSets.without(testbed.platform().unchanged()),
                    List.of("all rules of every set, because release " + site.currentId() + " cannot be read: "
                            + damage.get())));
        }
    }

    private void withdrawIfChanged() throws IOException {
        ReleaseSets deployed = publisher.deployed();
        List<String> changes = site.current().changesTo(identity);
        if (!changes.isEmpty()) {
            // Job scripts may name an opt-in set, so its folder stays.
            ReleaseSets none = deployed.map((_, _) -> testbed.platform().unchanged());
            if (deployed.isEmpty()) {
                var _ = publisher.publish(
                        Event.Kind.REPUBLISHED,
                        "no rules yet for the changed installation: " + String.join("; ", changes),
                        Optional.of(none),
                        Site.Night.NONE);
            } else {
                withdraw(new Withdrawal(
                        new ReleaseSets(none.top(), none.optIn()),
                        List.of("all rules of every set, because the installation changed: "
                                + String.join("; ", changes))));
            }
        }
    }

    private void withdraw(Withdrawal.Objection objection) throws IOException {
        withdraw(Withdrawal.of(publisher.deployed(), objection));
    }

    private void withdraw(Withdrawal rest) throws IOException {
        if (!rest.removed().isEmpty()
                && publisher
                        .publish(
                                Event.Kind.WITHDRAWN,
                                String.join("; ", rest.removed()),
                                Optional.of(rest.sets()),
                                Site.Night.NONE)
                        .changedRelease()) {
            withdrawn.addAll(rest.removed());
        }
    }
}
