package colltune.rules;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/**
 * The files through which a job gets its set: a script to source, two kinds of module, and a Slurm task prolog. Each
 * embeds the whole {@link Chooser} program, so it works wherever it is copied.
 *
 * <p>All four are written into the folder of each set of a run or a release, and {@code colltune export} can make each
 * of them.
 */
public enum Script {
    SHELL(Deployment.SCRIPT),
    LMOD("colltune.lua"),
    TCL("colltune.tcl"),
    PROLOG("task-prolog.sh");

    /** The launchers that the task prolog wraps, so that a job's set is chosen when they start. */
    public static final List<String> WRAPPERS =
            List.of("wrappers/mpi/mpirun", "wrappers/mpi/mpiexec", "wrappers/slurm/srun");

    private final String file;

    Script(String file) {
        this.file = file;
    }

    public String file() {
        return file;
    }

    /** Whether a text is one of these scripts. */
    public static boolean recognises(String text) {
        return text.contains(Chooser.HEADING);
    }

    /** Whether a script can say why it chose a set. Those that colltune 0.2.0 stored cannot. */
    public static boolean explainsItsChoice(String text) {
        return text.contains("for_which");
    }

    public String text(Chooser chooser) {
        String program = chooser.program();
        return resource(file)
                .replace(
                        "@CHOOSER@",
                        switch (this) {
                            case SHELL -> Shell.quote(program);
                            case LMOD -> lua("/bin/sh -c " + Shell.quote(program) + " colltune");
                            case TCL -> '"' + program.replaceAll("[\\\\\"$\\[\\]{}]", "\\\\$0") + '"';
                            case PROLOG -> program.strip();
                        });
    }

    /** Quotes a text as a Lua long string, {@code [=[...]=]}, with enough = signs that the text cannot close it. */
    private static String lua(String text) {
        String level = "=";
        while (text.contains("]" + level + "]")) {
            level += "=";
        }
        return "[" + level + "[" + text + "]" + level + "]";
    }

    /** The text of a template or a shell file among this package's resources. */
    static String resource(String name) {
        try (InputStream in = requireNonNull(Script.class.getResourceAsStream(name))) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
