package colltune.rules;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The jobs that a set of rules was measured for, and that may therefore get it. For example, {@code (64, 4, 2, 8)}
 * covers jobs of up to 64 ranks on one host, and jobs on 2 to 4 hosts with 2 to 8 ranks on the fullest host.
 *
 * <p>Each set of a run or a release is stored with its audience. When a job starts, the generated scripts and the guard
 * compare the job's layout with the audience, and a job outside it does not get the set. Summaries print the audience.
 *
 * @param mostOnOneHost the highest rank count of a single-host job; 0 if no such job was measured
 * @param mostHosts the highest host count of a job on several hosts; 0 if no such job was measured
 * @param fewestPerHost the fewest ranks that a job on several hosts may have on its fullest host
 * @param mostPerHost the most ranks that a job on several hosts may have on its fullest host
 */
public record Audience(int mostOnOneHost, int mostHosts, int fewestPerHost, int mostPerHost) {
    public static final Audience NOBODY = new Audience(0, 0, 0, 0);

    /** Covers every job. It is for rules that were measured in an unknown layout. */
    public static final Audience EVERYBODY = new Audience(Integer.MAX_VALUE, Integer.MAX_VALUE, 1, Integer.MAX_VALUE);

    /** Whether this audience covers a job on {@code hosts} hosts with {@code perHost} ranks on its fullest host. */
    public boolean fits(int hosts, int perHost) {
        return hosts == 1
                ? perHost <= mostOnOneHost
                : hosts <= mostHosts && fewestPerHost <= perHost && perHost <= mostPerHost;
    }

    /** The four numbers with blanks between them, such as "64 4 2 8", as the scripts and the guard read them. */
    String numbers() {
        return mostOnOneHost + " " + mostHosts + " " + fewestPerHost + " " + mostPerHost;
    }

    /** The reverse of {@link #numbers}. */
    public static Audience parse(String numbers) {
        int[] each = Arrays.stream(numbers.split(" ", -1))
                .mapToInt(Integer::parseInt)
                .toArray();
        return new Audience(each[0], each[1], each[2], each[3]);
    }

    /** In words, such as "jobs on one host, or on up to 4 hosts with 2 to 8 ranks each". */
    public String describe() {
        if (equals(EVERYBODY)) {
            return "jobs laid out like those that were measured";
        }
        List<String> kinds = new ArrayList<>();
        if (mostOnOneHost > 0) {
            kinds.add(
                    "on one host" + (mostOnOneHost == Integer.MAX_VALUE ? "" : " with up to " + ranks(mostOnOneHost)));
        }
        if (mostHosts > 0) {
            kinds.add("on " + (mostHosts == 2 ? "2" : mostHosts == Integer.MAX_VALUE ? "several" : "2 to " + mostHosts)
                    + " hosts with " + (fewestPerHost == mostPerHost ? "" : fewestPerHost + " to ")
                    + ranks(mostPerHost) + " each");
        }
        return kinds.isEmpty() ? "no job" : "jobs " + String.join(", or ", kinds);
    }

    private static String ranks(int count) {
        return count + (count == 1 ? " rank" : " ranks");
    }

    /** The smallest audience that covers the jobs of both audiences. It also covers the layouts between them. */
    public Audience union(Audience other) {
        return new Audience(
                Math.max(mostOnOneHost, other.mostOnOneHost),
                Math.max(mostHosts, other.mostHosts),
                mostHosts == 0
                        ? other.fewestPerHost
                        : other.mostHosts == 0 ? fewestPerHost : Math.min(fewestPerHost, other.fewestPerHost),
                Math.max(mostPerHost, other.mostPerHost));
    }
}
