package colltune.model;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;

/**
 * An expected error, with a message for the user and an exit code. It usually ends the command, which prints the
 * message without a stack trace. A step that can go on without the failed work catches it instead, as when one of
 * several transports cannot be launched.
 */
public final class Failure extends RuntimeException {
    public static final int CHECK = 1;
    public static final int USAGE = 2;
    public static final int MACHINE = 3;

    private static final long serialVersionUID = 1;

    private final int exitCode;

    private Failure(int exitCode, String message) {
        super(message);
        this.exitCode = exitCode;
    }

    /** A check or the verification failed. */
    public static Failure check(String message) {
        return new Failure(CHECK, message);
    }

    /** The default, which jobs run today, gave wrong data in a call. This matters more than any timing. */
    public static Failure wrongDefault(String call) {
        return check("the default itself gave a wrong result in " + call
                + ". Jobs on this installation can compute wrong data."
                + " Check the hosts, the transport and any rules that the site already has");
    }

    /** Bad usage or input. */
    public static Failure usage(String message) {
        return new Failure(USAGE, message);
    }

    /** MPI or the machine failed. */
    public static Failure machine(String message) {
        return new Failure(MACHINE, message);
    }

    public int exitCode() {
        return exitCode;
    }

    /** What went wrong with a file, in words. */
    public static String describe(IOException e) {
        return switch (e) {
            case NoSuchFileException missing -> missing.getFile() + ": no such file or folder";
            case AccessDeniedException denied -> denied.getFile() + ": permission denied";
            case FileAlreadyExistsException exists -> exists.getFile() + ": a file is in the way";
            case NotDirectoryException file -> file.getFile() + ": not a folder";
            default -> String.valueOf(e.getMessage());
        };
    }
}
