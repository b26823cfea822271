package colltune.tune;

import colltune.platform.Machine;
import colltune.store.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Objects;
import java.util.OptionalDouble;

/** How long the last whole run on a machine took, relative to its forecast. It is kept in the user's cache. */
public record Pace(Path file) {
    public static Pace of(Machine machine) {
        return new Pace(machine.options()
                .cache()
                .resolve("pace")
                .resolve(HexFormat.of().toHexDigits((machine.identity() + " " + machine.describe()).hashCode())));
    }

    /** Nothing before the first run. */
    public OptionalDouble factor() {
        try {
            return OptionalDouble.of(Double.parseDouble(Files.readString(file)));
        } catch (IOException | NumberFormatException _) {
            return OptionalDouble.empty();
        }
    }

    public void remember(double factor) {
        try {
            Files.createDirectories(Objects.requireNonNull(file.getParent()));
            Disk.write(file, factor + "\n");
        } catch (IOException _) {
            // Without it, a forecast is only less exact.
        }
    }
}
