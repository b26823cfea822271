package colltune.execute;

import colltune.model.Layout;
import colltune.rules.McaSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The transports that rank 0 really selected, as read from the log of a verbose launch.
 *
 * <p>A run records them, because its rules hold only for that transport, and a night notices if they change. They also
 * decide which small jobs may be timed inside a larger one, and what {@code --explore} tries. {@code doctor} and
 * {@code investigate} show them and check them for common mistakes.
 *
 * @param within the btl to a rank on the same host; empty if there is no such rank, or if the pml uses no btl
 * @param between the btl to a rank on another host; empty in the same cases
 * @param singleCopy the smsc component, such as {@code cma}; empty if the log names none
 * @param ucx the support level that pml ucx logged; empty if it logged none
 * @param devices the devices that UCX or libfabric uses to reach another host, such as {@code tcp/eth0} or {@code mlx5}
 */
public record Transport(
        String pml, String within, String between, String singleCopy, String ucx, Optional<String> devices) {
    public static final Transport UNKNOWN = new Transport("", "", "", "", "", Optional.empty());

    /** A transport of which only the pml is known, which is ucx. */
    public static final Transport UCX_PML = new Transport("ucx", "", "", "", "", Optional.empty());

    /** The name of {@link #devices} among the facts of an installation. */
    public static final String DEVICES = "network devices";

    /** On InfiniBand, UCX takes RC up to so many endpoints, and DC or UD beyond. */
    private static final int MOST_RC_ENDPOINTS = 256;

    /** UCX's list of lanes to another host, as in {@code inter-node cfg#1 tag(rc_mlx5/mlx5_0:1 tcp/eth0)}. */
    private static final Pattern UCX_LANES = Pattern.compile("inter-node cfg#\\d+ tag\\(([^)]+)\\)");

    /** The provider that libfabric uses under pml cm, such as {@code psm2}. */
    private static final Pattern PROVIDER = Pattern.compile("mtl:ofi:provider: (\\S+)");

    private static final Pattern PML = Pattern.compile("select: component (\\w+) selected");

    /** A btl and the peer's rank, as in {@code bml: Using tcp btl for send to [[123,1],5]}. */
    private static final Pattern BTL =
            Pattern.compile("bml: Using (\\w+) btl for send to \\[\\[\\d+,\\d+\\],(\\d+)\\]");

    private static final Pattern SINGLE_COPY = Pattern.compile("mca_smsc_base_select: selected .*component: (\\w+)");
    private static final Pattern UCX = Pattern.compile("support level is (.+)");

    /** The lines that verbose components and the JVM print in a healthy job. Error messages leave them out. */
    private static final Pattern CHATTER = Pattern.compile(
            "^\\[[^\\]]+:\\d+\\] (mca: |coll:han:|select: |mca_smsc|btl|\\.\\./|\\S+ucx\\.c:|check:select|selected )| UCX +(INFO|DIAG) |mtl_ofi\\w*\\.c:|common_ofi\\.c:|^NOTE: Picked up JDK_JAVA_OPTIONS");

    /** The parameters that make a rank log what {@link #from} reads. */
    public static final McaSet VERBOSE = McaSet.EMPTY
            .with("pml_base_verbose", "10")
            .with("bml_base_verbose", "10")
            .with("btl_base_verbose", "30")
            .with("smsc_base_verbose", "10")
            .with("pml_ucx_verbose", "3")
            .with("opal_common_ofi_verbose", "1");

    /** The environment variable that makes the UCX library log the devices that it uses. */
    public static final String UCX_VERBOSE = "UCX_LOG_LEVEL=info";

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
                first(log, UCX),
                Optional.of(
                                pml.equals("ucx")
                                        ? devices(first(log, UCX_LANES))
                                        : pml.equals("cm") ? first(log, PROVIDER) : "")
                        .filter(found -> !found.isEmpty()));
    }

    /**
     * Turns UCX's list of lanes into device names that stay the same from job to job. An RDMA lane such as {@code
     * rc_mlx5/mlx5_0:1} is named by its driver alone, {@code mlx5}. The rest varies even on a healthy cluster: UCX
     * changes from RC to DC with the job's rank count, and each rank takes its nearest adapter.
     */
    private static String devices(String lanes) {
        return Stream.of(lanes.split(" "))
                .map(lane -> lane.replaceFirst("^(?:rc|dc|ud)_\\w+/(\\w+?)_?\\d*:\\d+$", "$1"))
                .distinct()
                .sorted()
                .collect(Collectors.joining("+"));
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

    /** Combines what two launches in different layouts showed. Where both know a value, this transport's value wins. */
    public Transport merge(Transport other) {
        return new Transport(
                either(pml, other.pml),
                either(within, other.within),
                either(between, other.between),
                either(singleCopy, other.singleCopy),
                either(ucx, other.ucx),
                devices.or(other::devices));
    }

    private static String either(String first, String second) {
        return first.isEmpty() ? second : first;
    }

    /**
     * Whether a part of a launch's ranks gets the protocols that it would get as a separate job. UCX sets itself up by
     * the rank count and layout of the whole launch. Over TCP, for example, its rendezvous starts at 267 KiB with 1
     * rank on a host, and at 33 KiB with 128. Shared memory stays the same.
     */
    boolean treatsAlike(Layout launch, Layout part) {
        return !pml.equals("ucx")
                || part.hosts() == 1
                || (launch.perHost() == part.perHost()
                        && (launch.ranks() <= MOST_RC_ENDPOINTS) == (part.ranks() <= MOST_RC_ENDPOINTS));
    }

    /**
     * Returns the parameter that names pml ob1, if ob1 is selected anyway. That spares each launch the start-up of the
     * other pmls.
     */
    public McaSet pinning() {
        return pml.equals("ob1") ? McaSet.EMPTY.with("pml", "ob1") : McaSet.EMPTY;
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
                + (between.isEmpty() ? "" : ", " + between + " between hosts")
                + devices.map(own -> ", " + own + " between hosts").orElse("");
    }
}
