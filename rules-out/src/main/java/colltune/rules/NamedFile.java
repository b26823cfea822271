package colltune.rules;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * Helps to check the file that a setting names: a rules file of tuned or han, or a {@code --tune} file. It serves the
 * check of a job's settings, as in {@code colltune check} and {@code doctor}. The findings there refer to the lines of
 * the user's script or parameter file, so the named file's faults are reported on the setting's line.
 */
final class NamedFile {
    private NamedFile() {}

    /**
     * The path that the setting names, or empty if the file does not exist or the value is not known. A missing file or
     * a relative path is added to {@code findings}.
     */
    static Optional<Path> find(Setting setting, String kind, List<Finding> findings) {
        if (setting.isUnexpanded()) {
            return Optional.empty();
        }
        if (setting.value().contains("\0") || !Files.isRegularFile(Path.of(setting.value()))) {
            String named = "the " + kind + " " + setting.value().strip();
            String effect = "Open MPI goes on without it and says nothing";
            findings.add(
                    setting.value().startsWith("/") || setting.value().isBlank()
                            ? Finding.error(setting.line(), named + " does not exist; " + effect)
                            : Finding.warning(
                                    setting.line(),
                                    named
                                            + " does not exist here, so it was not read. If the job's working folder lacks it too, "
                                            + effect));
            return Optional.empty();
        }
        Path path = Path.of(setting.value());
        if (!path.isAbsolute()) {
            findings.add(Finding.warning(
                    setting.line(),
                    "the path is relative to each job's working folder; ranks that find different files hang"));
        }
        return Optional.of(path);
    }

    /** Moves a file's findings to the line of the setting that names the file, prefixed with "file:line: ". */
    static List<Finding> quote(Setting setting, List<Finding> inner) {
        return inner.stream()
                .map(finding -> new Finding(
                        finding.severity(),
                        setting.line(),
                        setting.value() + ":" + finding.line() + ": " + finding.message()))
                .toList();
    }
}
