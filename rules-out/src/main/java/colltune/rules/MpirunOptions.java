package colltune.rules;

import colltune.algorithms.Version;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The options that mpirun takes in Open MPI 4 and 5, copied from the tables in its source. In the lists below, a name
 * that ends in = takes a value.
 *
 * <p>{@link LaunchLine} needs them to tell where the options end and the program starts, in a script, a log or a
 * command that the user gives. They also let a check report an option at which the user's mpirun would stop. colltune
 * does not build its launches from them.
 */
final class MpirunOptions {
    private static final String OF_BOTH = """
            allow-run-as-root am= app= bind-to-core bind-to= bycore bynode byslot c= continuous cpu-list= cpu-set= cpus-per-proc=
            cpus-per-rank= d debug debug-daemons debug-daemons-file default-hostfile= disable-recovery display-allocation
            display-devel-map display-map display-topo do-not-launch dvm enable-recovery get-stack-traces H= h help host= hostfile=
            launch-agent= leave-session-attached machinefile= map-by= max-restarts= max-vm-size= merge-stderr-to-stdout N= n= nolocal
            nooversubscribe noprefix np= npernode= npersocket= output-filename= output-proctable oversubscribe path= pernode
            personality= ppr= prefix= preload-binary preload-files= q rank-by= rankfile= report-bindings report-child-jobs-separately
            report-pid= report-state-on-timeout report-uri= s show-progress stdin= tag-output timeout= timestamp-output tmpdir= tune=
            use-hwthread-cpus V v verbose version wd= wdir= x= xml xterm=
            """;
    private static final String OF_4 = """
            bind-to-socket cartofile= cf= debug-devel debugger= display-devel-allocation display-diffable-map do-not-resolve
            enable-instant-on-support fwd-mpirun-port hnp= index-argv-by-rank novm ompi-server= quiet report-events= rf=
            set-cwd-to-session-dir tv use-regexp xml-file=
            """;
    private static final String FROM_5 = """
            amca= app-pmix-prefix= append-env= arch= bindto= display= display-comm display-comm-finalize file= forward-signals=
            fwd-environment gpu-support= hetero-nodes initial-errhandler= mapby= memory-alloc-kinds= no-aggregate-help no-app-prefix
            output= output-directory= parsable parseable prepend-env= pset= rankby= rtos= runtime-options= set-env= soft
            spawn-timeout= stop-in-app stop-in-init stop-on-exec stream-buffering= uniform-nodes unset-env= with-ft=
            """;

    /** The options that show that a line is for Hydra, the mpirun of Intel MPI and MPICH. */
    static final Pattern OF_HYDRA = Pattern.compile("ppn|perhost|g?env(all|none|list)?|hosts|f|bootstrap|iface");

    private static final Map<String, Boolean> FOUR = table(OF_BOTH + OF_4);
    private static final Map<String, Boolean> FIVE = table(OF_BOTH + FROM_5);

    private MpirunOptions() {}

    private static Map<String, Boolean> table(String names) {
        return Pattern.compile("\\s+")
                .splitAsStream(names)
                .collect(Collectors.toMap(name -> name.replace("=", ""), name -> name.endsWith("=")));
    }

    /** Whether the option of this name, without dashes, takes a value. Empty if no version has the option. */
    static Optional<Boolean> takesValue(String name) {
        return Optional.ofNullable(FIVE.getOrDefault(name, FOUR.get(name)));
    }

    /**
     * The reason why the target's mpirun rejects an option as it is written, or empty if it accepts the option. From
     * Open MPI 5.0, mpirun accepts abbreviations.
     */
    static Optional<String> objection(String word, Version target) {
        String name = word.replaceFirst("^--?", "").replaceFirst("(?s)=.*", "");
        boolean five = target.atLeast(5, 0);
        // Single letters may be run together, with each other or with a number.
        if (!name.matches("[A-Za-z][\\w-]*") || name.matches("(np|[A-Za-z])\\d+|[dhqsvV]+|[a-z]*mca")) {
            return Optional.empty();
        }
        String start = "mpirun of Open MPI " + target + " has no option " + word.replaceFirst("(?s)=.*", "");
        if (five ? FIVE.keySet().stream().noneMatch(known -> known.startsWith(name)) : !FOUR.containsKey(name)) {
            return Optional.of(start + ", and stops."
                    + (OF_HYDRA.matcher(name).matches() ? " The mpirun of Intel MPI and MPICH has it." : "")
                    + (name.matches("mca[-_].+") ? " Write --mca NAME VALUE, with blanks." : ""));
        }
        return Optional.of(start + "=VALUE, and stops. Put a blank in place of the =.")
                .filter(_ -> !five && word.contains("="));
    }
}
