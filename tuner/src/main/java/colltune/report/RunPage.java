package colltune.report;

import colltune.fit.Fit;
import java.util.Map;
import colltune.store.RunInfo;
import colltune.store.Summary;
public final class RunPage {
    public static String html(RunInfo info, Summary summary, Fit fit, Map<String, String> files) { return ""; }
}
