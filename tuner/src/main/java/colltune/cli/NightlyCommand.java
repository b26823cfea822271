package colltune.cli;

import colltune.launch.LaunchOptions;
import colltune.model.Failure;
import colltune.platform.Machine;
import colltune.report.TerminalProgress;
import colltune.scheduler.Allocation;
import colltune.site.FailedNight;
import colltune.site.NightLog;
import colltune.site.Nightly;
import colltune.site.Rollback;
import colltune.site.Site;
import colltune.tune.Settings;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * {@code colltune nightly}: runs one night for a site through {@link Nightly}, which checks the deployed rules, tunes
 * what is due and publishes better rules. It is meant to run unattended, in a regular batch job. A published release
 * reaches the site's next jobs at once, unless {@code --approve manual} leaves it as a candidate for {@code colltune
 * promote}.
 *
 * <p>This class also records a night whose command line is refused, and mends the site's link for {@code colltune job}.
 */
@Command(
        name = "nightly",
        header = "Check a site's rules, tune what has changed, and publish what is significantly better.",
        description =
                "Also withdraws deployed rules that now lose, are unsafe or belong to another installation, and reports drift.",
        footer = "%nExample:%n  colltune nightly --site /shared/colltune --config site.toml")
final class NightlyCommand extends Subcommand {
    @Mixin
    SiteOptions options = new SiteOptions();

    @Option(
            names = "--keep",
            paramLabel = "N",
            order = 3,
            description = "Keep this many recent runs, beside those that were promoted. Default: 30.")
    int keep = 30;

    @Option(
            names = "--retune-after",
            paramLabel = "NIGHTS",
            order = 4,
            description =
                    "Tune again after so many nights, even if nothing has changed. 1 tunes every night. Default: 30.")
    int retuneAfter = 30;

    @Option(
            names = "--accept-transport",
            paramLabel = "CHANGE",
            order = 5,
            description =
                    "Accept the one change of pml, btls or network adapters that a failed night named, and tune anew.")
    String acceptedTransport = "";

    /** Who decides that new rules reach all jobs. */
    enum Approve {
        AUTO,
        MANUAL
    }

    @Option(
            names = "--approve",
            paramLabel = "auto|manual",
            order = 5,
            description = "With manual, new rules wait in SITE/candidate until 'colltune promote'. Default: auto.")
    Approve approve = Approve.AUTO;

    @Mixin
    TuneOptions tune = new TuneOptions();

    @Mixin
    MpiOptions mpi = new MpiOptions();

    /**
     * Records in a site's history why a night did not start. It does nothing unless the arguments are a {@code nightly}
     * command that names a site.
     */
    static void refused(Console console, List<String> arguments, String reason) {
        if (arguments.indexOf("nightly") == 0
                && Collections.disjoint(arguments, List.of("-h", "--help", "-V", "--version"))) {
            try {
                ConfigFile.value(arguments, "--site").ifPresent(site -> recordRefusal(console, Path.of(site), reason));
            } catch (InvalidPathException _) {
                // It names no site.
            }
        }
    }

    private static void recordRefusal(Console console, Path site, String reason) {
        FailedNight.refused(site, Allocation.partition(console.environment()), reason, console.err()::println);
    }

    /**
     * Restores the site's link {@code current}, before {@code colltune job} submits this night. Slurm would not even
     * start the night while the site's task prolog is missing.
     */
    void restoreCurrent(Console console) throws IOException {
        if (Site.exists(options.folder)) {
            try (Site site = Site.read(options.folder)) {
                Rollback.restoreLink(site, console.err()::println);
            }
        }
    }

    @Override
    int run(Console console) throws IOException {
        if (keep < 1 || retuneAfter < 1) {
            String reason = (keep < 1 ? "--keep" : "--retune-after") + " must be 1 or more";
            recordRefusal(console, options.folder, reason);
            throw Failure.usage(reason);
        }
        Nightly.Result result = Nightly.run(
                new Nightly.Options(
                        options.folder,
                        Allocation.partition(console.environment()),
                        keep,
                        retuneAfter,
                        tune.seed,
                        acceptedTransport,
                        approve == Approve.MANUAL),
                console.err()::println,
                release -> {
                    // The deployed rules must not pass for the default, so they are taken out of the environment.
                    LaunchOptions launch = mpi.options(console.withoutOurSet());
                    return Machine.open(release.map(launch::without).orElse(launch), console.start());
                },
                (machine, nightly) -> {
                    Settings settings = tune.forANight(machine, console);
                    TuneOptions.announce(
                            console,
                            machine,
                            settings,
                            "site",
                            options.folder.toAbsolutePath().normalize());
                    try (TerminalProgress progress = console.progress(settings.budget())) {
                        return nightly.tune(machine, settings, progress);
                    }
                });
        result.problems().forEach(problem -> console.err().println("warning: " + problem));
        console.result(options.json, result, NightLog.of(result));
        return 0;
    }
}
