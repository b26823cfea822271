package colltune.execute;

import colltune.rules.McaSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The transports that rank 0 really selected.
 *
 * @param within the btl to a rank on its own host; empty if there is none, or if the pml uses no btl
 * @param between likewise for a rank on another host
 * @param ucx what ucx said about itself, if it was asked
 */
public record Transport(String pml, String within, String between, String singleCopy, String ucx) {
    private static final Pattern PML = Pattern.compile("select: component (\\w+) selected");
    private static final Pattern BTL =
            Pattern.compile("bml: Using (\\w+) btl for send to \\[\\[\\d+,\\d+\\],(\\d+)\\]");
    private static final Pattern SINGLE_COPY = Pattern.compile("mca_smsc_base_select: selected .*component: (\\w+)");
    private static final Pattern UCX = Pattern.compile("support level is (.+)");
    private static final Pattern CHATTER = Pattern.compile(
            "^\\[[^\\]]+:\\d+\\] (mca: |coll:han:|select: |mca_smsc|btl|\\.\\./|\\S+ucx\\.c:|check:select|selected )|^NOTE: Picked up JDK_JAVA_OPTIONS");

    /** The parameters that make a rank log what {@link #from} reads. */
    public static final McaSet VERBOSE = McaSet.EMPTY
            .with("pml_base_verbose", "10")
            .with("bml_base_verbose", "10")
            .with("btl_base_verbose", "30")
            .with("smsc_base_verbose", "10")
            .with("pml_ucx_verbose", "3");

    public static Transport from(List<String> log, Placement placement) {
        Map<Boolean, String> btl = new HashMap<>();
        for (String line : log) {
            Matcher use = BTL.matcher(line);
            int peer = use.find() ? Integer.parseInt(use.group(2)) : 0;
            if (peer > 0 && peer < placement.ranks().size()) {
                btl.putIfAbsent(
                        placement
                                .ranks()
                                .get(peer)
                                .host()
                                .equals(placement.ranks().getFirst().host()),
                        use.group(1));
            }
        }
        String pml = first(log, PML);
        boolean usesBtl = pml.equals("ob1");
        return new Transport(
                pml,
                usesBtl ? btl.getOrDefault(true, "") : "",
                usesBtl ? btl.getOrDefault(false, "") : "",
                first(log, SINGLE_COPY),
                first(log, UCX));
    }

    private static String first(List<String> log, Pattern pattern) {
        return log.stream()
                .map(pattern::matcher)
                .filter(Matcher::find)
                .map(match -> match.group(1))
                .findFirst()
                .orElse("");
    }

    /** Whether a line of a log is only there because of {@link #VERBOSE}. */
    static boolean isChatter(String line) {
        return CHATTER.matcher(line).find();
    }

    /** What two launches in different layouts showed together. */
    public Transport merge(Transport other) {
        return new Transport(
                either(pml, other.pml),
                either(within, other.within),
                either(between, other.between),
                either(singleCopy, other.singleCopy),
                either(ucx, other.ucx));
    }

    private static String either(String first, String second) {
        return first.isEmpty() ? second : first;
    }

    /** The btls in use, within a host first. */
    public List<String> btls() {
        return Stream.of(within, between)
                .filter(name -> !name.isEmpty())
                .distinct()
                .toList();
    }

    @Override
    public String toString() {
        return "pml " + pml + (within.isEmpty() ? "" : ", " + within + " within a host")
                + (between.isEmpty() ? "" : ", " + between + " between hosts");
    }
}
