package colltune.launch;

import static java.nio.charset.StandardCharsets.UTF_8;

import colltune.model.Failure;
import java.util.HashMap;
import java.util.Map;

/**
 * Keeps file names, arguments and environment variables from changing on their way through Java. Java converts them by
 * the locale that it starts in, and under the C locale every byte beyond ASCII comes back as a question mark. A path
 * would then lead to another folder.
 *
 * <p>So our scripts start Java in a UTF-8 locale, and the programs that we run get the user's locale back. Text that
 * would still change is refused: at the start of every command, before a program is started, and when a set's folder is
 * resolved.
 */
public final class SystemText {
    /**
     * Shell code that switches to a UTF-8 locale before Java starts, and saves the user's LC_ALL. start.sh does the
     * same.
     */
    public static final String SWITCH_TO_UTF8 = "[ \"$(locale charmap 2>&1)\" = UTF-8 ] ||"
            + " export COLLTUNE_USERS_LC_ALL=\"${LC_ALL:-}\" LC_ALL=C.UTF-8";

    private static final String USERS_LOCALE = "COLLTUNE_USERS_LC_ALL";

    /** What Java reads in place of a byte that is no text in its locale. */
    private static final char UNREADABLE = '\ufffd';

    private static final boolean IN_UTF8 = UTF_8.name().equals(System.getProperty("sun.jnu.encoding"));

    private SystemText() {}

    /** The environment as it was before {@link #SWITCH_TO_UTF8}. */
    public static Map<String, String> withUsersLocale(Map<String, String> ours) {
        Map<String, String> environment = new HashMap<>(ours);
        String locale = environment.remove(USERS_LOCALE);
        if (locale != null) {
            environment.compute("LC_ALL", (_, _) -> locale.isEmpty() ? null : locale);
        }
        return environment;
    }

    /**
     * Refuses a text that would not keep its bytes. The message calls the text {@code what} and does not quote it,
     * since the text may be a password.
     */
    public static void require(String what, String text) {
        if (IN_UTF8 && text.indexOf(UNREADABLE) >= 0) {
            throw Failure.usage(
                    what + " has bytes that are not UTF-8, and colltune cannot keep them. Use UTF-8 or ASCII");
        }
        if (!IN_UTF8 && text.chars().anyMatch(character -> character > 127)) {
            throw Failure.usage(what + " has characters beyond ASCII, which Java cannot keep in this locale."
                    + " Start colltune with LC_ALL=C.UTF-8, or with another UTF-8 locale that 'locale -a' lists");
        }
    }
}
