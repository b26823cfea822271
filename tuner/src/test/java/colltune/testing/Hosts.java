package colltune.testing;

import colltune.rules.Shell;
import colltune.store.Disk;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Several hosts in network namespaces of this machine, with or without a real Slurm on them. Needs root. */
public final class Hosts implements Closeable {
    private final Path folder;
    private final Path script;

    private Hosts(String script, int hosts, List<?> more) throws IOException {
        Cli.needRoot();
        Cli.needProgram("tc");
        this.folder = Files.createTempDirectory("colltune-hosts");
        this.script = rig(script);
        Cli.exec("%s %s up %s %s", this.script, folder, hosts, more).succeeded();
    }

    public static Hosts up(int hosts, int slots) throws IOException {
        return new Hosts("netns-cluster.sh", hosts, List.of(slots));
    }

    /** Nodes of 2 CPUs under task/affinity, with further lines for slurm.conf such as {@code TaskProlog=FILE}. */
    public static Hosts slurm(int hosts, String... settings) throws IOException {
        Cli.needRoot();
        Cli.needProgram("slurmctld");
        return new Hosts("scratch-slurm.sh", hosts, List.of(settings));
    }

    private static Path rig(String name) {
        return Cli.ROOT.resolve("tuner/src/test/rigs").resolve(name);
    }

    public Hosts shape(String rate) throws IOException {
        Cli.exec("%s %s shape %s", rig("netns-cluster.sh"), folder, rate).succeeded();
        return this;
    }

    /** Runs a command on one host. The hosts share this machine's cores, so ranks must yield. */
    public Result on(String host, String command, Object... values) throws IOException {
        return Cli.exec(
                "%s %s exec %s env OMPI_MCA_mpi_yield_when_idle=1 %s %s",
                rig("netns-cluster.sh"),
                folder,
                host,
                "SLURM_CONF=" + folder.resolve("slurm.conf"),
                Cli.words(command, values));
    }

    /** Waits until Slurm's jobs have ended. */
    public void awaitEmptyQueue() throws Exception {
        Cli.await("the jobs have ended", () -> {
            Thread.sleep(1000);
            return on("h1", "squeue --noheader").out().isBlank();
        });
    }

    /** Takes a host away, by ending the process that holds its namespaces. */
    public void lose(String host) throws Exception {
        String pid = Files.readString(folder.resolve(host + ".ns")).split(" ", 2)[0];
        ProcessHandle.of(Long.parseLong(pid)).orElseThrow().destroyForcibly();
        Cli.await(host + " to go", () -> !Files.exists(Path.of("/proc", pid, "ns/net")));
    }

    /** The options with which mpirun reaches the hosts. */
    public List<String> mpirunOptions(Mpi mpi) {
        return Cli.words(
                "--hostfile %s --oversubscribe --bind-to none %s %s",
                folder.resolve("hostfile"),
                mpi == Mpi.V4 ? List.of("--mca", "plm_rsh_agent") : List.of("--prtemca", "plm_ssh_agent"),
                folder.resolve("agent"));
    }

    /** Runs colltune on the first host, over all of them. */
    public Result colltune(Mpi mpi, String command, Object... values) throws IOException {
        List<String> options = mpirunOptions(mpi);
        return on(
                "h1",
                "%s %s %s %s --launcher-args %s",
                Cli.jar(),
                Cli.words(command, values),
                mpi.option(),
                options.subList(0, 5),
                Shell.join(options.subList(5, options.size())));
    }

    @Override
    public void close() throws IOException {
        Cli.exec("%s %s down", script, folder).succeeded();
        Disk.delete(folder);
    }
}
