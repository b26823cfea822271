package colltune.diagnose;

import colltune.launch.Installation;
import colltune.launch.Programs;
import colltune.launch.Secrets;
import colltune.model.Failure;
import colltune.rules.Finding;
import colltune.rules.McaSet;
import colltune.rules.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** A user's mpirun command, read but never run. */
public record LaunchLine(
        String launcher, McaSet mca, String program, List<String> programArguments, Map<String, String> assignments) {
    private static final Pattern LAUNCHER = Pattern.compile("(.*/)?(mpirun|mpiexec|orterun|prterun)(\\.\\w+)?");
    private static final Pattern TAKES_TWO = Pattern.compile("--?[a-z]*mca");
    private static final Pattern TAKES_ONE = Pattern.compile(
            "--?(n|np|c|N|H|x|host|hostfile|machinefile|default-hostfile|map-by|bind-to|rank-by|npernode|npersocket|ppr"
                    + "|cpu-set|cpu-list|cpus-per-proc|cpus-per-rank|rf|rankfile|tune|am|wd|wdir|path|prefix|tmpdir|timeout|stdin|output|output-filename|display|app|launch-agent"
                    + "|preload-files|report-pid|report-uri|runtime-options|xterm|ompi-server|max-restarts|personality)");
    private static final Pattern LIBRARY = Pattern.compile(
            "(libmpi(?:ch|_cray|_intel|_mt)?\\.so[\\d.]*) => (not found|/.*?)(?: \\(0x.*)?$", Pattern.MULTILINE);

    public static LaunchLine parse(String line) {
        List<String> words = Shell.split(line);
        int at = IntStream.range(0, words.size())
                .filter(i -> LAUNCHER.matcher(words.get(i)).matches())
                .findFirst()
                .orElseThrow(() -> Failure.usage("--command must hold an mpirun or mpiexec command line"));
        Map<String, String> assignments = new HashMap<>();
        words.subList(0, at).stream()
                .filter(word -> word.matches("\\w+=.*"))
                .forEach(word -> assignments.put(word.split("=", 2)[0], word.split("=", 2)[1]));
        McaSet mca = McaSet.EMPTY;
        int next = at + 1;
        // An assignment is no program, but the value of an option that is not listed above.
        while (next < words.size() && words.get(next).matches("(?s)(-|[\\w,]+=).*")) {
            String option = words.get(next);
            int values = TAKES_TWO.matcher(option).matches()
                    ? 2
                    : TAKES_ONE.matcher(option).matches() ? 1 : 0;
            if (values == 2 && next + 2 < words.size()) {
                mca = mca.with(words.get(next + 1), words.get(next + 2));
            }
            next += 1 + values;
        }
        if (next >= words.size()) {
            throw Failure.usage("--command names no program after mpirun's options");
        }
        return new LaunchLine(
                words.get(at),
                mca,
                words.get(next),
                words.subList(next + 1, words.size()).stream()
                        .takeWhile(word -> !Set.of(":", "|", ";", "&&").contains(word))
                        .toList(),
                assignments);
    }

    /** The line's choice of components. Its other parameters are not taken over, since some of them name programs to run. */
    public McaSet selections() {
        return mca.filter(Set.of("pml", "btl", "mtl", "coll")::contains);
    }

    public List<Finding> check(Installation installation, Map<String, String> environment) throws IOException {
        List<Finding> findings = new ArrayList<>();
        Path named = Path.of(launcher);
        if (launcher.contains("/") && Files.exists(named) && !installation.isMpirun(named)) {
            findings.add(Finding.warning(
                    0,
                    launcher + " is not the mpirun of " + installation
                            + ", which is what was examined. Give its prefix with --mpi"));
        }
        for (int i = 0; i < programArguments.size(); i++) {
            String word = programArguments.get(i);
            if (TAKES_TWO.matcher(word).matches() || word.matches("--(tune|map-by|bind-to)")) {
                String option = Secrets.arguments(programArguments.subList(
                        i, Math.min(programArguments.size(), i + (word.endsWith("mca") ? 3 : 2))));
                findings.add(Finding.error(
                        0,
                        "'" + option + "' comes after the program, so " + program
                                + " gets it as arguments and Open MPI never sees it. Move it before " + program));
            }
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
        Optional.ofNullable(assignments.get("LD_LIBRARY_PATH")).ifPresent(path -> loader.put("LD_LIBRARY_PATH", path));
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
