package colltune.rules;

/**
 * Thrown for input that colltune refuses to read, or for rules that a file format cannot express. The message is for
 * the user. Unless a caller catches it, the command prints the message and ends with a usage error.
 */
public final class RulesException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public RulesException(String message) {
        super(message);
    }
}
