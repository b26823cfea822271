package colltune.model;

import colltune.algorithms.Assumption;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * A profiled job, reduced to what tuning needs. Each profile that is given with {@code --profile} becomes one program.
 * {@link Demand} turns programs into sizes to measure, and the run's summary estimates how much time each set would
 * save each program.
 *
 * @param seconds the job's wall time
 * @param ppn the most ranks that the job had on a host, or 0 if that is not known
 * @param met the assumptions that all the job's calls met
 * @param uses the job's calls that a rule can steer
 */
public record Program(String name, double seconds, int ppn, Set<Assumption> met, List<Use> uses) {
    public Program only(Predicate<Collective> kept) {
        return new Program(
                name,
                seconds,
                ppn,
                met,
                uses.stream().filter(use -> kept.test(use.collective())).toList());
    }

    /**
     * The job's calls of one collective at one rank count and about one size. The figures are those of one rank.
     *
     * @param ppn the most ranks of the communicator on one host, or 0 if that is not known
     * @param work the part of {@code seconds} that was not spent waiting for late ranks
     */
    public record Use(
            Collective collective,
            int ranks,
            int ppn,
            long bytes,
            Datatype type,
            Style style,
            double calls,
            double seconds,
            double work) {
        /** Returns the number of the half octave that holds this size. Sizes in one half octave are measured as one. */
        public int halfOctave() {
            return bytes == 0 ? 0 : (int) Math.floor(2 * Math.log((double) bytes) / Math.log(2) + 1e-9);
        }
    }
}
