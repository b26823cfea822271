package colltune.cli;

import static java.util.stream.Collectors.joining;

import colltune.launch.LaunchOptions;
import colltune.model.Failure;
import colltune.platform.Machine;
import colltune.report.TerminalProgress;
import colltune.site.Nightly;
import colltune.site.Site;
import colltune.tune.Settings;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "nightly",
        header = "Tune, and publish the new rules to a site only if they are significantly better.",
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

    @Mixin
    TuneOptions tune = new TuneOptions();

    @Mixin
    MpiOptions mpi = new MpiOptions();

    @Override
    int run(Console console) throws IOException {
        if (keep < 1) {
            throw Failure.usage("--keep must be 1 or more");
        }
        Nightly.Result result;
        try (Site site = Site.lock(options.folder)) {
            Nightly nightly = new Nightly(site, console.err()::println);
            LaunchOptions launch = mpi.options(console);
            result = nightly.run(
                    release -> Machine.open(release.map(launch::without).orElse(launch), console.start()),
                    keep,
                    machine -> {
                        Settings settings = tune.settings(machine);
                        TuneOptions.announce(console, machine, settings, "site", site.path());
                        try (TerminalProgress progress = console.progress(settings.budget())) {
                            return nightly.tune(machine, settings, tune.seed, progress);
                        }
                    });
        }
        console.result(
                options.json,
                result,
                result.withdrawn().stream()
                                .map(text -> "Withdrawn: " + text + "\n")
                                .collect(joining())
                        + result.drift().stream()
                                .map(text -> "Drift: " + text + "\n")
                                .collect(joining())
                        + "Decision: " + result.decision() + " (" + result.reason() + ")\nRelease " + result.release()
                        + " is current. Jobs get it with:\n  " + result.deploy() + "\n");
        return 0;
    }
}
