package colltune.launch;

import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;

/** The C libraries that are preloaded into users' ranks. The jar has them for the kind of processor that it was built on. */
public final class Libraries {
    private Libraries() {}

    /** {@code name} is "recorder" or "guard". Each has a second build for Open MPI 6, with its large-count functions. */
    public static Optional<byte[]> read(String name, boolean largeCounts) throws IOException {
        try (InputStream in = Libraries.class.getResourceAsStream(
                name + (largeCounts ? "-large-" : "-") + System.getProperty("os.arch") + ".so")) {
            return in == null ? Optional.empty() : Optional.of(in.readAllBytes());
        }
    }
}
