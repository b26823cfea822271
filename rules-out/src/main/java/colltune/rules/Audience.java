package colltune.rules;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The jobs that a set was measured for, by their allocation.
 *
 * @param mostOnOneHost the most ranks of a job on a single host; 0 if none was measured
 * @param mostHosts the most hosts of a job on several; 0 if none was measured
 * @param fewestPerHost with {@code mostPerHost}, the ranks that such a job has on its fullest host
 */
public record Audience(int mostOnOneHost, int mostHosts, int fewestPerHost, int mostPerHost) {
    public static final Audience NOBODY = new Audience(0, 0, 0, 0);

    /** For rules of which it is not known where they were measured. */
    public static final Audience EVERYBODY = new Audience(Integer.MAX_VALUE, Integer.MAX_VALUE, 1, Integer.MAX_VALUE);

    public boolean fits(int hosts, int perHost) {
        return hosts == 1
                ? perHost <= mostOnOneHost
                : hosts <= mostHosts && fewestPerHost <= perHost && perHost <= mostPerHost;
    }

    /** As the scripts and the guard read it. */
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

    public Audience and(Audience other) {
        return new Audience(
                Math.max(mostOnOneHost, other.mostOnOneHost),
                Math.max(mostHosts, other.mostHosts),
                mostHosts == 0
                        ? other.fewestPerHost
                        : other.mostHosts == 0 ? fewestPerHost : Math.min(fewestPerHost, other.fewestPerHost),
                Math.max(mostPerHost, other.mostPerHost));
    }
}
