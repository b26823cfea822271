package colltune.site;

import colltune.algorithms.Collective;
import colltune.decide.Audit;
import colltune.execute.SlowHosts;
import colltune.execute.Testbed;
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

/** A night's steps: withdraw what is void or unsafe, look at what is deployed, tune what has changed or is stale, publish, and prove it. */
final class Night {
    /** The shares of a budget by which looking, tuning and judging must be over. */
    private static final double LOOKING = 0.2;

    static final double TUNING = 0.7;
    private static final double JUDGING = 0.9;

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
        publisher.found(testbed.unchanged());
        withdrawIfChanged();
        withdraw(new Unsafe(testbed.platform().version(), settings.assumed()));
        publisher.refresh();

        SortedMap<String, Double> slow = SlowHosts.find(
                testbed,
                settings.shapes().getLast().ppn() > 0 ? machine.allocation().hosts() : 0,
                LOOKING * settings.budget());
        boolean usable = slow.isEmpty() || testbed.runner().leaveOut(slow.keySet());
        List<Shape> shapes = settings.shapes().stream()
                .filter(shape ->
                        usable && settings.layouts().of(shape.ranks()).stream().allMatch(testbed.runner()::fits))
                .toList();
        List<Series> wanted = settings.collectives().stream()
                .flatMap(collective -> shapes.stream().map(shape -> new Series(collective, shape)))
                .filter(settings.grid()::wants)
                .toList();
        String checksum = checksum();
        List<Event> comparable = site.history().stream()
                .filter(event -> event.endsANight() && isTonights(event))
                .toList();
        // A night on another installation withdrew what those before it had tuned.
        int since = site.history().stream()
                .filter(event -> event.kind() != Event.Kind.FAILED && !isTonights(event))
                .mapToInt(Event::number)
                .max()
                .orElse(0);
        List<Event> nights = comparable.stream()
                .filter(event -> event.number() > since && event.settings().equals(checksum))
                .toList();

        Lookout lookout = new Lookout(
                testbed,
                settings.grid(),
                site.staging(),
                publisher.deployed(),
                usable ? session.watchedShapes() : List.of(),
                options.seed());
        Set<Collective> due = Agenda.of(wanted, nights, Map.of(), List.of(), options.retuneAfter())
                .keySet();
        Lookout.View view = lookout.look(
                wanted.stream()
                        .filter(series -> !due.contains(series.collective()))
                        .toList(),
                (due.isEmpty() ? 2 : 1) * LOOKING * settings.budget(),
                progress.part(0, LOOKING));

        List<Audit.Finding> losing = lookout.confirm(
                view.losing(),
                testbed.runner().now() + LOOKING / 2 * settings.budget(),
                progress.part(LOOKING, LOOKING));
        SortedMap<Collective, String> agenda =
                Agenda.of(wanted, nights, view.baseline(), losing, options.retuneAfter());
        if (!losing.isEmpty()) {
            withdraw(Merge.withdraw(publisher.deployed(), losing, settings.grid(), earlier()));
        }

        Map<String, Map<Long, Double>> baseline = new LinkedHashMap<>(view.baseline());
        // Another transport would replace the rules of every collective, so exploring tunes them all.
        Optional<Tuned> tuned = agenda.isEmpty()
                ? Optional.empty()
                : Optional.of(tune(
                        settings.only(
                                settings.explore() ? settings.collectives() : List.copyOf(agenda.keySet()), shapes),
                        agenda,
                        progress));
        Map<String, Map<Long, Double>> fresh = tuned.map(
                        own -> Drift.baseline(own.outcome().sets().fit().profiles(), settings.grid()))
                .orElse(Map.of());
        baseline.putAll(fresh);
        Optional<Merge.Result> promoted = tuned.flatMap(own -> own.decision().promoted());
        List<String> removed = promoted.map(Merge.Result::removed).orElse(List.of());
        if (promoted.isEmpty() && tuned.isPresent() && view.whole()) {
            widen(tuned.get().outcome().sets());
        }
        List<String> retried = nights.isEmpty() ? List.of() : nights.getLast().unsettled();
        Event event = publisher.publish(
                promoted.isPresent() ? Event.Kind.PROMOTED : Event.Kind.KEPT,
                tuned.map(own -> own.decision().reason())
                                .orElse(
                                        wanted.isEmpty()
                                                ? "no rank count can be measured without the slow hosts"
                                                : view.whole()
                                                        ? "nothing has changed, and the deployed rules hold"
                                                        : "the time ran out before all deployed rules were timed, so give the night a larger --budget")
                        + (removed.isEmpty() ? "" : ". Withdrawn: " + String.join("; ", removed)),
                promoted.map(Merge.Result::sets),
                new Site.Night(
                        tuned.map(own -> Numbering.name(own.run())).orElse(""),
                        tuned.map(own -> own.outcome().summary().speedup()).orElse(view.speedup()),
                        Drift.between(comparable, baseline),
                        baseline,
                        checksum,
                        wanted.stream()
                                .filter(series -> testbed.runner().fits(series.shape()))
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
                        inEffect.problems()));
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
                && site.releases().isUpToDate(current, publisher.deployed(), publisher.place())) {
            inEffect.prove(current, publisher.deployed(), event.number());
        }
        return event;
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
        ReleaseSets fresh = new ReleaseSets(tonight.top(), tonight.optIn());
        Map<String, Audience> more = new TreeMap<>(tonight.audiences());
        more.keySet()
                .removeIf(folder -> !deployed.all().containsKey(folder)
                        || !deployed.get(folder).changesAnything()
                        || !fresh.get(folder).changesAnything());
        ReleaseSets wider = deployed.alsoFor(more);
        if (!wider.equals(deployed)) {
            var _ = publisher.publish(
                    Event.Kind.REPUBLISHED,
                    "the same rules, now for " + wider.audience(ReleaseSets.TOP).describe(),
                    Optional.of(wider),
                    Site.Night.NONE);
        }
    }

    /** A run, and what is to become of its rules. */
    private record Tuned(Path run, Session.Outcome outcome, Promotion.Decision decision) {}

    private Tuned tune(Settings part, Map<Collective, String> agenda, Progress progress) throws IOException {
        agenda.forEach((collective, reason) -> progress.note("tuning " + collective + ", because " + reason));
        Path run = site.runs().next();
        Session.Outcome outcome;
        try (RunFolder folder = RunFolder.open(run, false)) {
            double now = testbed.runner().now();
            outcome = session.tune(
                    folder,
                    part.withBudget(Math.max(TUNING * settings.budget(), now + TUNING * (settings.budget() - now))));
        }
        outcome.note(run, note(run, false, "", "the night ended before its rules were judged"));
        Journal journal = outcome.sets().fit().journal();
        withdraw((_, collective, choice) -> journal.bars(collective, choice)
                ? Optional.of("tonight's run barred its algorithm, which hung, crashed or was wrong")
                : Optional.empty());
        return new Tuned(
                run,
                outcome,
                new Promotion(site, testbed, part, identity, outcome.sets())
                        .decide(
                                publisher.deployed(),
                                earlier(),
                                JUDGING * settings.budget(),
                                progress.part(TUNING, JUDGING)));
    }

    /** Of all that changes what a series' times and rules would be. */
    private String checksum() {
        Map<String, String> described = new TreeMap<>(session.describe(settings));
        described.keySet().removeAll(Set.of("collectives", "ranks", "ppn", "hosts", "launcher-args"));
        return Integer.toHexString(described.toString().hashCode());
    }

    private boolean isTonights(Event event) {
        return event.installation().entrySet().stream()
                .allMatch(fact -> fact.getValue().equals(identity.get(fact.getKey())));
    }

    /** The series that were measured for the deployed rules. */
    private Set<Series> earlier() throws IOException {
        return Drift.measured(site.history().stream()
                .filter(event -> event.kind() == Event.Kind.PROMOTED && isTonights(event))
                .toList());
    }

    private void withdrawIfChanged() throws IOException {
        ReleaseSets deployed = publisher.deployed();
        List<String> changes = site.current().changesTo(identity);
        if (!changes.isEmpty()) {
            // Job scripts may name an opt-in set, so its folder stays.
            ReleaseSets none = deployed.map((_, _) -> testbed.unchanged());
            if (deployed.isEmpty()) {
                var _ = publisher.publish(
                        Event.Kind.REPUBLISHED,
                        "no rules yet for the changed installation: " + String.join("; ", changes),
                        Optional.of(none),
                        Site.Night.NONE);
            } else {
                withdraw(new Merge.Result(
                        new ReleaseSets(none.top(), none.optIn()),
                        List.of("all rules of every set, because the installation changed: "
                                + String.join("; ", changes))));
            }
        }
    }

    private void withdraw(Merge.Objection objection) throws IOException {
        withdraw(Merge.bar(publisher.deployed(), objection));
    }

    private void withdraw(Merge.Result rest) throws IOException {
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
