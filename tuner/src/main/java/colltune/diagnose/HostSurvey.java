package colltune.diagnose;

import colltune.launch.LaunchOptions;
import colltune.launch.MpiCluster;
import colltune.launch.Programs;
import colltune.launch.Secrets;
import colltune.model.Shape;
import colltune.platform.Machine;
import colltune.rules.Finding;
import colltune.rules.McaSet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Asks every host, for the {@link Doctor}, which MCA parameters and rules files a rank would read there. It is the
 * first step of {@code colltune doctor} on several hosts. The launcher starts one shell script on each host and no MPI
 * program, since an MPI program can hang if the hosts differ.
 */
final class HostSurvey {
    /**
     * The longest time for the survey. Even with {@link #GRACE_SECONDS} added, the launcher ends before {@link
     * Programs} would kill it and orphan its daemons.
     */
    private static final long MOST_SECONDS = 50;

    private static final String GRACE_SECONDS = "5";

    /**
     * Prints the lines that {@link HostSettings} reads: the parameters that are not at their defaults, and a checksum
     * of each rules file. It must not end in a quote, which mpirun 5.0.0 to 5.0.3 would strip.
     */
    private static final String SCRIPT = """
            say() { printf '%s %s %s\\n' "$mark" "$(uname -n)" "$1"; }; mark=$2; say asked=yes; \
            "$1" --all --parsable 2>/dev/null </dev/null | awk -F: '\
            /^ompi:version:full:/ { print "version=" $4 } \
            $4 == "param" && $6 == "value" { value = substr($0, index($0, ":value:") + 7); gsub(/^"|"$/, "", value) } \
            $4 == "param" && $6 == "source" && $7 != "default" && $2 ~ /^(coll|pml|btl|mtl|smsc)$/ { print $5 "=" value }\
            ' | while IFS= read -r line; do case $line in \
            *_dynamic_rules_filename=?*) say "$line"; \
            say "content_of_${line%%=*}=$({ cksum <"${line#*=}"; } 2>/dev/null || echo unreadable)";; \
            *) say "$line";; esac; done; say answered=yes""";

    private HostSurvey() {}

    /** What differs between the hosts of the allocation. */
    static List<Finding> run(Machine machine) throws IOException {
        LaunchOptions options = machine.options().unplaced();
        int hosts = machine.allocation().hosts();
        long seconds = Math.clamp(options.timeout().toSeconds(), 1, MOST_SECONDS);
        List<String> command = new ArrayList<>(List.of("timeout", "--foreground", "-k", GRACE_SECONDS, seconds + "s"));
        command.addAll(new MpiCluster(
                        machine.installation(), options, machine.allocation().slots(), 0, false, System.nanoTime())
                .launcherLine(new Shape(hosts, 1), McaSet.EMPTY));
        command.addAll(List.of(
                "/bin/sh",
                "-c",
                SCRIPT,
                "colltune-survey",
                machine.installation().bin().resolve("ompi_info").toString(),
                HostSettings.MARK));
        Programs.Output output = Programs.run(
                command,
                options.launcher() == LaunchOptions.Launcher.SRUN
                        ? options.rankEnvironment(McaSet.EMPTY)
                        : options.environment());
        return HostSettings.parse(output.text()).compare(hosts, Secrets.of(options));
    }
}
