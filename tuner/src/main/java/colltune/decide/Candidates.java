package colltune.decide;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Fallback;
import colltune.algorithms.Parameter;
import colltune.model.Platform;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Lists the choices (algorithms with their parameters) that are worth timing. The search of a tuning run starts with a
 * few parameter values for each algorithm, and goes on to the neighbouring values of the choices that do well.
 * {@code investigate} times the starting choices, to see whether another algorithm avoids a spike.
 */
public final class Candidates {
    private static final int KIB = 1024;

    private Candidates() {}

    /**
     * Returns the first choices to time. An algorithm of tuned that can use segments is tried without them and with
     * segments of 64 KiB. Choices with a known fault in this Open MPI, or unsuited to the rank count, are left out.
     */
    public static List<Choice> starting(Platform platform, Call call) {
        Collective collective = call.collective();
        List<Choice> choices = new ArrayList<>();
        for (Algorithm algorithm : platform.candidates(call)) {
            Choice plain = platform.forced(collective, algorithm);
            if (algorithm.parameters().contains(Parameter.HAN_SEGSIZE)) {
                choices.add(plain);
                choices.addAll(neighbours(platform, call, plain));
            } else {
                // Segmented ring without a segment size is just ring.
                boolean needsSegments =
                        !Fallback.chain(call.withBytes(1L << 40), plain).isEmpty();
                List<Integer> segments = !algorithm.parameters().contains(Parameter.SEGSIZE)
                        ? List.of(0)
                        : needsSegments ? List.of(16 * KIB, 64 * KIB, 256 * KIB) : List.of(0, 64 * KIB);
                segments.forEach(segment -> choices.add(plain.with(Parameter.SEGSIZE, segment)));
            }
        }
        choices.removeIf(choice ->
                platform.fault(collective, choice).isPresent() || !Catalog.suits(collective, choice, call.ranks()));
        return choices;
    }

    /**
     * Returns the choices that differ from this choice in one parameter, by one rung of that parameter's ladder. For
     * example, the neighbours of a segment size of 64 KiB are 16 KiB and 256 KiB. A site's own value may lie between
     * two rungs, which are then its neighbours.
     */
    static List<Choice> neighbours(Platform platform, Call call, Choice choice) {
        List<Choice> neighbours = new ArrayList<>();
        for (Parameter parameter : Catalog.parameters(call.collective(), choice)) {
            List<Integer> ladder = ladder(platform, parameter, call.ranks());
            int value = parameter.of(choice);
            int rung = ladder.indexOf(value);
            int lower = (int)
                    ladder.stream().filter(step -> step != 0 && step < value).count();
            for (int other : rung >= 0 ? new int[] {rung - 1, rung + 1} : new int[] {lower - 1, lower}) {
                if (other >= 0 && other < ladder.size()) {
                    neighbours.add(choice.with(parameter, ladder.get(other)));
                }
            }
        }
        return neighbours;
    }

    /**
     * Returns the values of a parameter that are worth trying, in rising order. As a segment size or a limit, 0 means
     * no limit, so it comes last.
     */
    private static List<Integer> ladder(Platform platform, Parameter parameter, int ranks) {
        return switch (parameter) {
            case SEGSIZE -> List.of(KIB, 4 * KIB, 16 * KIB, 64 * KIB, 256 * KIB, 1024 * KIB, 0);
            case HAN_SEGSIZE -> List.of(4 * KIB, 8 * KIB, 16 * KIB, 64 * KIB, 256 * KIB, 1024 * KIB);
            case HAN_UP_MODULE, HAN_LOW_MODULE -> platform.han().modules(parameter);
            case FANOUT, RADIX ->
                Stream.of(2, 4, 8, 16, 32)
                        .filter(width -> width == 4 || (ranks > 3 && width < 2 * ranks - 2))
                        .toList();
            case MAX_REQUESTS, SEND_INTERVAL ->
                Stream.of(2, 4, 16, 64, 0)
                        .filter(limit -> limit < Math.max(3, ranks - 1))
                        .toList();
        };
    }
}
