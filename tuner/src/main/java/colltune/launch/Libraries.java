package colltune.launch;

import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;

/**
 * Reads from colltune's jar the two C libraries that are preloaded into users' ranks. {@code profile} preloads the
 * recorder to record a job's calls, and the guard is copied into the folder of each guarded set that is written. The
 * jar has the libraries only for the processor architecture that it was built on.
 */
public final class Libraries {
    private Libraries() {}

    /**
     * The bytes of a library, or empty if the jar has none for this architecture.
     *
     * @param name "recorder" or "guard"
     * @param largeCounts whether to take the build for Open MPI 6, which has the large-count functions
     */
    public static Optional<byte[]> read(String name, boolean largeCounts) throws IOException {
        try (InputStream in = Libraries.class.getResourceAsStream(
                name + (largeCounts ? "-large-" : "-") + System.getProperty("os.arch") + ".so")) {
            return in == null ? Optional.empty() : Optional.of(in.readAllBytes());
        }
    }
}
