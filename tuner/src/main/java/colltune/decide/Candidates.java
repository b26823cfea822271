package colltune.decide;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Datatype;
import colltune.algorithms.Fallback;
import colltune.algorithms.Parameter;
import colltune.model.Platform;
import colltune.model.Series;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The choices worth trying: a few for each algorithm at first, then the neighbours of those that do well. */
public final class Candidates {
    private static final int KIB = 1024;

    private Candidates() {}

    public static List<Choice> starting(Platform platform, Series series) {
        List<Choice> choices = new ArrayList<>();
        for (Algorithm algorithm : platform.algorithms(series.collective())) {
            if (algorithm.runsOn(series.shape().ranks())) {
                Choice plain = platform.forced(series.collective(), algorithm);
                Call huge = series.call(platform.version(), 1L << 40, Datatype.INT);
                // Segmented ring without a segment size is just ring.
                boolean needsSegments = !Fallback.chain(huge, plain).isEmpty();
                List<Integer> segments = !algorithm.parameters().contains(Parameter.SEGSIZE)
                        ? List.of(0)
                        : needsSegments ? List.of(16 * KIB, 64 * KIB, 256 * KIB) : List.of(0, 64 * KIB);
                segments.forEach(segment -> choices.add(plain.with(Parameter.SEGSIZE, segment)));
            }
        }
        choices.removeIf(choice -> platform.fault(series.collective(), choice).isPresent());
        return choices;
    }

    /** The choices one rung away in one parameter. */
    static List<Choice> neighbours(Series series, Choice choice) {
        List<Choice> neighbours = new ArrayList<>();
        for (Parameter parameter : Catalog.parameters(series.collective(), choice)) {
            List<Integer> ladder = ladder(parameter, series.shape().ranks());
            int rung = ladder.indexOf(parameter.of(choice));
            for (int other : new int[] {rung - 1, rung + 1}) {
                if (other >= 0 && other < ladder.size()) {
                    neighbours.add(choice.with(parameter, ladder.get(other)));
                }
            }
        }
        return neighbours;
    }

    /** 0 stands for no limit, so it is the top rung. */
    private static List<Integer> ladder(Parameter parameter, int ranks) {
        return switch (parameter) {
            case SEGSIZE -> List.of(KIB, 4 * KIB, 16 * KIB, 64 * KIB, 256 * KIB, 1024 * KIB, 0);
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
