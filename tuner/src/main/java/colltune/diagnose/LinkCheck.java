package colltune.diagnose;

import colltune.launch.Installation;
import colltune.launch.Programs;
import colltune.rules.Finding;
import colltune.rules.LaunchLine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Checks for {@code colltune doctor} that a user's launch line fits the installation that is examined. Another mpirun
 * draws a warning. A program that is linked to another MPI library is an error, since its ranks may each run alone, or
 * crash. The line is never run; ldd names the library.
 */
public final class LinkCheck {
    /** The line of ldd for an MPI library, as in {@code libmpi.so.40 => /usr/lib/libmpi.so.40 (0x7f...)}. */
    private static final Pattern LIBRARY = Pattern.compile(
            "(libmpi(?:ch|_cray|_intel|_mt)?\\.so[\\d.]*) => (not found|/.*?)(?: \\(0x.*)?$", Pattern.MULTILINE);

    private LinkCheck() {}

    public static List<Finding> of(LaunchLine line, Installation installation, Map<String, String> environment)
            throws IOException {
        String launcher = line.launcher();
        String program = line.program();
        List<Finding> findings = new ArrayList<>();
        Path named = Path.of(launcher);
        if (!line.kind().endsWith("srun")
                && launcher.contains("/")
                && Files.exists(named)
                && !installation.isMpirun(named)) {
            findings.add(Finding.warning(
                    0,
                    launcher + " is not the mpirun of " + installation
                            + ", which is what was examined. Give its prefix with --mpi"));
        }
        Optional<Path> file = program.contains("/")
                ? Optional.of(Path.of(program))
                : Programs.find(program, environment).or(() -> Optional.of(Path.of(program)));
        Optional<Path> ldd = Programs.find("ldd", environment);
        if (file.filter(Files::isRegularFile).isEmpty() || ldd.isEmpty()) {
            findings.add(Finding.warning(
                    0,
                    "cannot tell which MPI " + program + " is linked to: "
                            + (ldd.isEmpty() ? "there is no ldd" : "it is not here. Run this in the job's folder")));
            return findings;
        }
        Map<String, String> loader = new HashMap<>(environment);
        Optional.ofNullable(line.variables().get("LD_LIBRARY_PATH"))
                .ifPresent(path -> loader.put("LD_LIBRARY_PATH", path.value()));
        Matcher library = LIBRARY.matcher(Programs.run(
                        List.of(
                                ldd.get().toString(),
                                file.get().toAbsolutePath().toString()),
                        loader)
                .text());
        if (library.find()
                && (library.group(2).equals("not found")
                        || !Files.isSameFile(Path.of(library.group(2)), installation.libmpi()))) {
            findings.add(Finding.error(
                    0,
                    program + " is linked to another MPI: it needs " + library.group(1) + " (" + library.group(2)
                            + "), but this mpirun belongs to " + installation
                            + ". Each rank may then run alone, or crash. Use that MPI's mpirun, or rebuild with "
                            + installation.bin().resolve("mpicc")));
        }
        return findings;
    }
}
