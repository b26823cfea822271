package colltune.application;

import colltune.launch.Libraries;
import colltune.model.Failure;
import colltune.model.Texts;
import colltune.rules.Preload;
import colltune.store.Disk;
import colltune.store.JobProfile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * Runs a user's command for {@code colltune profile}, and makes a profile of its collective calls. The recorder, a
 * preloaded library, counts and times the calls in each rank, and writes a file for the rank in MPI_Finalize. There is
 * a profile only if every rank left a whole file. The library and the ranks' files lie in a temporary folder, which
 * {@link #close} deletes.
 */
public final class Recording implements Closeable {

    /** The command's exit code, and its profile or else why there is none. */
    public record Outcome(int code, Optional<JobProfile> profile, String problem) {}

    private final Path folder;
    private final Preload preload;

    /**
     * Makes the temporary folder, and puts the recorder into it.
     *
     * @param places where the folder may go. The first place whose path LD_PRELOAD can hold is used, and all hosts must
     *     see it
     * @param largeCounts whether the job's Open MPI has large counts, which need another build of the recorder
     */
    public Recording(List<Path> places, boolean largeCounts) throws IOException {
        Path place = places.stream()
                .map(Path::toAbsolutePath)
                .map(Path::normalize)
                .filter(Preload::canName)
                .findFirst()
                .orElseThrow(() -> Failure.usage("LD_PRELOAD cannot name a file in " + places.getFirst()
                        + ". Give an --out whose folder has " + Preload.PLAIN_PATH + " in its path"));
        byte[] library = Libraries.read("recorder", largeCounts)
                .orElseThrow(
                        () -> Failure.machine(
                                "this colltune was built for another kind of processor, so it has no recorder for this one. Build it here"));
        Disk.createFolder(place);
        folder = Files.createTempDirectory(place, ".colltune-profile-");
        preload = new Preload(Files.write(folder.resolve("recorder.so"), library));
        Files.writeString(preload.agent(), preload.script());
    }

    /** The command, changed so that its ranks preload the recorder. */
    public UserCommand preloaded(UserCommand command) {
        return command.with(preload);
    }

    /**
     * Runs the command with no time limit, and adds up the ranks' files. A command that fails after all its ranks have
     * reached MPI_Finalize still gets a profile.
     */
    public Outcome run(UserCommand command) throws IOException {
        UserCommand.Ending ending = preloaded(command).runInPlace(folder);
        int code = ending.code().orElseThrow();
        Tally tally = new Tally();
        int unfinished = 0;
        for (Path file : Disk.list(folder)) {
            if (file.toString().endsWith(RankFile.ENDING)) {
                Optional<RankFile> whole = RankFile.read(file);
                whole.ifPresent(tally::add);
                unfinished += whole.isPresent() ? 0 : 1;
            }
        }
        if (code == 0 && unfinished > 0) {
            return new Outcome(
                    code,
                    Optional.empty(),
                    "an MPI job of the command ended early: " + Texts.count(unfinished, "rank")
                            + " did not reach MPI_Finalize, or found no room in " + folder.getParent());
        }
        return tally.isEmpty() || unfinished > 0 || tally.missing().isPresent()
                ? new Outcome(code, Optional.empty(), problem(code, tally.missing()))
                : new Outcome(code, Optional.of(tally.profile(ending.seconds())), "");
    }

    private String problem(int code, Optional<String> missing) {
        String folderAdvice = "cannot load from or write to " + folder.getParent()
                + ", which must be on a shared file system that allows programs";
        if (code != 0) {
            return "the job failed with exit code " + code + " before " + missing.orElse("its ranks")
                    + " reached MPI_Finalize";
        }
        return missing.map(ranks ->
                        ranks + " recorded nothing. They did not inherit LD_PRELOAD, or their hosts " + folderAdvice)
                .orElse(
                        "no rank recorded anything. The command must run a program that is dynamically linked to Open MPI,"
                                + " calls MPI_Init and MPI_Finalize, and inherits LD_PRELOAD. If it runs another Open MPI than that on PATH, set COLLTUNE_MPI to its prefix. Or else its hosts "
                                + folderAdvice);
    }

    @Override
    public void close() throws IOException {
        Disk.delete(folder);
    }
}
