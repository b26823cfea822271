package colltune.rules;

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
        return hosts == 1 ? perHost <= mostOnOneHost : hosts <= mostHosts && fewestPerHost <= perHost && perHost <= mostPerHost;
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
