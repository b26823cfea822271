package colltune.scheduler;

import colltune.launch.Programs;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * How long the batch job around this command may still run. {@code tune}, {@code nightly}, {@code compare} and
 * {@code investigate} shorten their time budget to fit, so that they write their results before the scheduler ends the
 * job.
 */
public final class TimeLimit {
    /**
     * The variable that holds the job's end, in seconds since 1970. Our PBS scripts set it, as PBS has no common way to
     * ask.
     */
    static final String END_VARIABLE = "COLLTUNE_END_TIME";

    private static final Pattern LEFT = Pattern.compile("(?:(?:(\\d{1,5})-)?(\\d{1,5}):)?(\\d{1,2}):(\\d{2})");

    private TimeLimit() {}

    /**
     * The time left, from squeue, or else from the job's end in the environment. Empty if neither tells, as outside a
     * batch job.
     */
    public static Optional<Duration> left(Map<String, String> environment) {
        String job = environment.get("SLURM_JOB_ID");
        Optional<Duration> slurm = job == null
                ? Optional.empty()
                : Programs.find("squeue", environment)
                        .flatMap(squeue -> parse(Programs.run(
                                        List.of(squeue.toString(), "--noheader", "--jobs", job, "--format", "%L"),
                                        environment)
                                .text()));
        return slurm.or(() -> Stream.of(END_VARIABLE, "SLURM_JOB_END_TIME")
                .map(name -> environment.getOrDefault(name, ""))
                .filter(end -> end.matches("\\d{1,12}"))
                .findFirst()
                .map(end -> Duration.between(Instant.now(), Instant.ofEpochSecond(Long.parseLong(end)))));
    }

    /** Reads squeue's {@code [[days-]hours:]minutes:seconds}. Empty for any other text, such as UNLIMITED. */
    static Optional<Duration> parse(String text) {
        Matcher parts = LEFT.matcher(text.strip());
        if (!parts.matches()) {
            return Optional.empty();
        }
        long[] values = IntStream.rangeClosed(1, 4)
                .mapToLong(i -> parts.group(i) == null ? 0 : Long.parseLong(parts.group(i)))
                .toArray();
        return Optional.of(Duration.ofDays(values[0])
                .plusHours(values[1])
                .plusMinutes(values[2])
                .plusSeconds(values[3]));
    }
}
