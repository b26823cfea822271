package colltune.rules;

import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/**
 * A coll/han rules file as one version of Open MPI reads it: the rules that han would obey, and the file's faults.
 *
 * <p>{@code check} reports the faults, and {@code explain} looks calls up in the rules. A run reads the cluster's
 * existing han file this way, so that its sets can keep those rules. Stored sets are read back this way too.
 *
 * @param dropped whether han ignores the whole file, in which case there are no rules
 * @param findings the errors and warnings of the parser
 */
public record HanFile(HanRules rules, boolean dropped, List<Finding> findings) {
    /**
     * Matches text that only a han file has: a rule that names a component, or the name of a level. A tuned file holds
     * only numbers outside its comments.
     */
    private static final Pattern HAN_SYNTAX = Pattern.compile(
            "(?<!\\S)(\\d++\\s++(han|tuned|libnbc|adapt|basic|sm|xhc)|global_communicator|intra_node|inter_node)(?![\\w=-])");

    public HanFile {
        findings = List.copyOf(findings);
    }

    public static HanFile parse(String text, Version target) {
        HanFile file = new HanParser(text, target).parse();
        if (file.dropped && !recognises(text) && isTuned(text, target)) {
            String message = "this is a coll/tuned rules file, which belongs in " + Mca.RULES_FILE
                    + ": han drops the whole file";
            return new HanFile(HanRules.EMPTY, true, List.of(Finding.error(1, message)));
        }
        return file;
    }

    private static boolean isTuned(String text, Version target) {
        return RulesFile.isJson(text) || !RulesFile.parse(text, target).table().isEmpty();
    }

    public static HanFile read(Path path, Version target) throws IOException {
        return parse(RulesFile.text(path), target);
    }

    /** Whether the text is meant as a han rules file, even a faulty one, and not as tuned's rules or parameters. */
    public static boolean recognises(String text) {
        String data = text.replaceAll("#.*", "")
                .replaceFirst("^\u00ef\u00bb\u00bf", "")
                .strip();
        return !data.isEmpty()
                && Character.isDigit(data.charAt(0))
                && HAN_SYNTAX.matcher(data).find();
    }
}
