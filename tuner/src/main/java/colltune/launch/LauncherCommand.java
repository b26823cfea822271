package colltune.launch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import colltune.launch.LaunchOptions.Launcher;
import colltune.model.Shape;
import colltune.rules.McaSet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Builds the words of mpirun or srun that come before the program. They start each of colltune's launches, and also
 * appear in the commands that colltune suggests to the user. A {@link Shape} gives the rank count and the ranks on each
 * host. After hosts have been lost or left out, {@link #on} keeps a launch to the remaining hosts.
 *
 * <p>The words of mpirun hold the MCA parameters. srun takes MCA parameters from the environment, which the caller
 * sets.
 *
 * @param slots the slots of each host of the allocation
 * @param wholeHost the ranks with which a plain mpirun fills each host, or 0 if that is unknown or differs between
 *     hosts
 */
record LauncherCommand(Installation installation, LaunchOptions options, Map<String, Integer> slots, int wholeHost) {
    private static final Pattern SRUN_EXCLUDE = Pattern.compile("(?:--exclude(?:=|$)|-x)(.*)");

    /** The command for a launch that may use every host of the allocation. */
    List<String> of(Shape shape, McaSet mca) {
        return options.launcher() == Launcher.SRUN
                ? srun(shape)
                : mpirun(shape, mca, options, PbsNodes.forMpirun(options));
    }

    /** Whether {@link #on} can choose the hosts. It cannot if {@code --launcher-args} names hosts. */
    boolean canChooseHosts() {
        return options.launcher() == Launcher.SRUN
                ? options.extra().stream().noneMatch(word -> word.matches("--node(list|file)(=.*)?|-[wF].*"))
                : !options.extraNamesHosts();
    }

    /**
     * The command for a launch on some hosts only. mpirun starts a daemon on every host that it is given, even on a
     * host that gets no rank, so the other hosts must not be named at all. In a batch job, mpirun's host list picks
     * from the job's hosts.
     *
     * @param spare a free path, for a host file if one is needed; the caller removes it
     */
    List<String> on(Set<String> hosts, Path spare, Shape shape, McaSet mca) throws IOException {
        if (options.launcher() == Launcher.SRUN) {
            return srunOn(hosts, shape);
        }
        Optional<Path> nodes = PbsNodes.forMpirun(options);
        if (nodes.isPresent()) {
            return mpirun(shape, mca, options, Optional.of(copyLines(nodes.get(), hosts, spare)));
        }
        if (options.host().isEmpty() && !options.hostfile().isEmpty()) {
            Path file = copyLines(Path.of(options.hostfile()), hosts, spare);
            return mpirun(shape, mca, options.withHosts("", file.toString()), Optional.empty());
        }
        String list = slots.keySet().stream()
                .filter(hosts::contains)
                .map(host -> host + ":" + slots.get(host))
                .collect(joining(","));
        return mpirun(shape, mca, options.withHosts(list, options.hostfile()), Optional.empty());
    }

    /**
     * Copies a host file's lines for the given hosts. Lines are copied whole, as a line can hold a port or a limit, or
     * state no slots and so leave them to the host's cores.
     */
    private static Path copyLines(Path file, Set<String> hosts, Path copy) throws IOException {
        List<String> lines = Files.readAllLines(file, ISO_8859_1).stream()
                .filter(line -> hosts.contains(line.strip().split("[\\s#]", 2)[0]))
                .toList();
        return Files.write(copy, lines, ISO_8859_1, StandardOpenOption.CREATE_NEW);
    }

    private List<String> mpirun(Shape shape, McaSet mca, LaunchOptions chosen, Optional<Path> nodes) {
        if (slots.size() > 1) {
            installation.refuseRemoteExpansion(mca);
        }
        // By its full path, mpirun also finds its own daemons on other hosts.
        List<String> command =
                new ArrayList<>(List.of(installation.mpirun().toString(), "-np", Integer.toString(shape.ranks())));
        // A launch that fills its hosts is left to the site's mapping and binding. With ppr, mpirun 5 would bind ranks
        // to NUMA domains, not cores.
        if (shape.ppn() > 0 && shape.ppn() != wholeHost) {
            command.addAll(List.of("--map-by", "ppr:" + shape.ppn() + ":node"));
        }
        nodes.ifPresent(file -> command.addAll(List.of("--hostfile", file.toString())));
        // In a node file each line is one slot, but mpirun 4 would give all its cores to a host that is named once.
        boolean countLines = nodes.isPresent() && !installation.version().atLeast(5, 0);
        command.addAll(chosen.mpirunArguments(countLines ? mca.with("orte_set_default_slots", "1") : mca));
        return command;
    }

    private List<String> srunOn(Set<String> hosts, Shape shape) {
        List<String> command = srun(shape);
        if (shape.ppn() == 0) {
            // srun would take the number of nodes from the job's environment.
            command.add("--nodes=" + Math.min(shape.ranks(), hosts.size()));
        }
        String excluded = Stream.concat(
                        excludedByUser().stream(), slots.keySet().stream().filter(host -> !hosts.contains(host)))
                .collect(joining(","));
        if (!excluded.isEmpty()) {
            command.add("--exclude=" + excluded);
        }
        return command;
    }

    /** The value of the user's last {@code --exclude}. srun heeds only the last such option, so ours must repeat it. */
    private Optional<String> excludedByUser() {
        List<String> words = options.extra();
        for (int i = words.size() - 1; i >= 0; i--) {
            Matcher option = SRUN_EXCLUDE.matcher(words.get(i));
            if (option.matches()) {
                return option.group(1).isEmpty()
                        ? words.stream().skip(i + 1L).findFirst()
                        : Optional.of(option.group(1));
            }
        }
        return Optional.empty();
    }

    private List<String> srun(Shape shape) {
        List<String> command = new ArrayList<>(List.of(
                "srun",
                "--mpi=pmix",
                "--kill-on-bad-exit=1",
                "--export=ALL",
                "--unbuffered",
                "--input=0",
                "--ntasks=" + shape.ranks()));
        if (shape.ppn() > 0) {
            // Without Pack, srun spreads the tasks evenly: 6 tasks at 4 a node would be 3+3.
            command.addAll(List.of(
                    "--nodes=" + shape.hosts(),
                    "--ntasks-per-node=" + Math.min(shape.ranks(), shape.ppn()),
                    "--distribution=block,Pack"));
        }
        if (options.oversubscribe()) {
            command.add("--overcommit");
        }
        command.addAll(options.extra());
        return command;
    }
}
