package colltune.model;

import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A set of rules that running ranks load for a single communicator. This lets one launch time any number of sets side
 * by side, as the judge does. The check of legal calls and the proof that Open MPI obeys the rules load sets in the
 * same way.
 *
 * <p>This class loads nothing itself. It holds the files and variables to send to the ranks, and a {@link Router} that
 * says what a call runs under them.
 */
public final class LoadedSet {
    private final Deployment set;

    /** The parameters that no rule can hold, such as han's segment size. Each acts on all calls of its collective. */
    private final McaSet processWide;

    private final Router router;
    private @Nullable Map<String, String> files;

    /**
     * Prepares a set, or a part of one, for loading.
     *
     * @param processWide the variables of the whole set, even if {@code set} is only a part of it
     */
    public LoadedSet(Platform platform, Deployment set, McaSet processWide) {
        this.set = set;
        this.processWide = processWide;
        router = platform.router(set, processWide);
    }

    public LoadedSet(Platform platform, Deployment set) {
        this(platform, set, set.variables());
    }

    public RuleTable table() {
        return set.table();
    }

    public McaSet processWide() {
        return processWide;
    }

    /** Returns all MCA variables that must be set together with the rules files. */
    public McaSet variables() {
        return processWide.with(set.forced());
    }

    public Router router() {
        return router;
    }

    /** Returns the text of one of the set's rules files, or an empty string if the set has no such file. */
    public String file(String name) {
        if (files == null) {
            files = set.ruleFiles();
        }
        return files.getOrDefault(name, "");
    }
}
