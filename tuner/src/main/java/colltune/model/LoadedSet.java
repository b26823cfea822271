package colltune.model;

import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Rules that ranks load for one communicator while they run. So any number of sets can be timed side by side in one launch. */
public final class LoadedSet {
    private final Deployment set;
    private final McaSet processWide;
    private final Router router;
    private @Nullable Map<String, String> files;

    /** {@code processWide} are the variables of the whole set, of which {@code set} may be a part. */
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

    /** All variables that must hold beside the files. */
    public McaSet variables() {
        return processWide.with(set.forced());
    }

    public Router router() {
        return router;
    }

    /** The text of one of its files; empty if it has no such file. */
    public String file(String name) {
        if (files == null) {
            files = set.ruleFiles();
        }
        return files.getOrDefault(name, "");
    }
}
