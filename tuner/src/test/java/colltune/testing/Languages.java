package colltune.testing;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Builds the tests' programs that exist in several languages. */
public final class Languages {
    private static final Path PROGRAMS = Cli.ROOT.resolve("tuner/src/test/programs");

    private Languages() {}

    /**
     * The command of a rank. Debian builds Fortran modules and mpi4py for 4.1. They run on 5.0 too, whose libraries have the same names.
     *
     * @param language c, c++, python, or the macro that picks a Fortran binding
     */
    public static List<String> program(String name, Mpi mpi, String language, Path folder) throws IOException {
        assumeTrue(language.equals("c") || !mpi.version().atLeast(6, 0), "Debian's bindings do not run on Open MPI 6");
        Path built = folder.resolve("program");
        Path bin = Mpi.V4.installation().bin();
        List<String> onMpi = mpi == Mpi.V4
                ? List.of()
                : List.of("env", "LD_LIBRARY_PATH=" + mpi.installation().libdir());
        switch (language) {
            case "c" -> {
                return List.of(mpi.compile(name, "-pthread").toString());
            }
            case "python" -> {
                Cli.need(
                        Cli.exec("sh -c %s", "/usr/bin/python3 -c 'import mpi4py'")
                                        .code()
                                == 0,
                        "mpi4py");
                return Cli.words("%s /usr/bin/python3 %s", onMpi, PROGRAMS.resolve(name + ".py"));
            }
            case "c++" -> {
                Cli.needProgram("g++");
                Cli.exec(
                                "%s -x c++ %s -o %s",
                                bin.resolve("mpicxx"), Cli.ROOT.resolve("tuner/src/test/c/" + name + ".c"), built)
                        .succeeded();
            }
            default -> {
                Cli.needProgram("gfortran");
                Cli.exec(
                                "%s %s -fallow-argument-mismatch %s -o %s",
                                bin.resolve("mpifort"), "-D" + language, PROGRAMS.resolve(name + ".F90"), built)
                        .succeeded();
            }
        }
        return Cli.words("%s %s", onMpi, built);
    }
}
