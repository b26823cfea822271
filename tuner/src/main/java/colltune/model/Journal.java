package colltune.model;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;

/**
 * Every {@link Observation} of a run, in memory. The search and the judge read the journal to decide what to time next
 * and which rules to keep. The journal is the run's only state, so a run is resumed by reading its journal again. The
 * journal also bars the algorithms that have failed; see {@link #bars}.
 *
 * <p>Other commands keep their times in a journal too, such as {@code compare}, {@code investigate} and {@code import}.
 * {@code fit} fills a journal from files.
 */
public final class Journal {
    /**
     * The most combinations of series, size and choice in the search. All fourteen blocking collectives at fifty rank
     * counts have about 200,000.
     */
    public static final int MAX_CELLS = 1_000_000;

    public static final int MAX_ROWS = 20_000_000;
    public static final int MAX_SERIES = 10_000;

    private record Key(String purpose, Workload workload) {}

    private final Map<Key, Curves> curves = new HashMap<>();
    private final SortedSet<Series> searched = new TreeSet<>();
    private final Map<Collective, Map<Integer, Observation>> faults = new EnumMap<>(Collective.class);
    private final List<Observation> interruptions = new ArrayList<>();
    private final Map<Status, Observation> faultsOfDefault = new EnumMap<>(Status.class);
    private Consumer<Observation> listener = _ -> {};
    private int nextLaunch;
    private int rows;

    /** The combinations of series, size and candidate that the search has observed in plain calls. */
    private int cells;

    /**
     * Sends each further observation to {@code store} before it is added here, so that no decision rests on an
     * observation that a crash could lose.
     */
    public void keepIn(Consumer<Observation> store) {
        listener = store;
    }

    /** Adds an observation. {@code type} is the datatype of the series' plain calls. */
    public void add(Observation observation, Datatype type) {
        listener.accept(observation);
        Workload workload = observation.point().workload();
        Curves workloadCurves = curves.computeIfAbsent(new Key(observation.purpose(), workload), _ -> new Curves(type));
        boolean fitted = observation.isSearch() && workload.style() == Style.PLAIN;
        if (workloadCurves.add(observation) && fitted) {
            cells++;
            searched.add(workload.series());
        }
        if (++rows > MAX_ROWS || cells > MAX_CELLS || searched.size() > MAX_SERIES) {
            throw Failure.usage("the input is over a limit: " + MAX_ROWS + " rows, " + MAX_CELLS
                    + " distinct points, or " + MAX_SERIES + " combinations of collective, rank count and layout");
        }
        nextLaunch = Math.max(nextLaunch, observation.launch() + 1);
        if (observation.status() == Status.INTERRUPTED) {
            interruptions.add(observation);
        } else if (observation.status().disqualifies()
                && observation.candidate() instanceof Candidate.Tuned(Choice choice)) {
            faults.computeIfAbsent(observation.collective(), _ -> new TreeMap<>())
                    .putIfAbsent(choice.algorithm(), observation);
        } else if (observation.status().disqualifies()
                && observation.candidate().equals(Candidate.DEFAULT)) {
            faultsOfDefault.putIfAbsent(observation.status(), observation);
        }
    }

    /** The series that the search has observed. */
    public SortedSet<Series> series() {
        return Collections.unmodifiableSortedSet(searched);
    }

    /** Returns a workload's times and failures for one {@link Observation#purpose}, if there are any. */
    public Optional<Curves> curves(String purpose, Workload workload) {
        return Optional.ofNullable(curves.get(new Key(purpose, workload)));
    }

    public int rows() {
        return rows;
    }

    /** A launch number that no observation has yet. */
    public int nextLaunch() {
        return nextLaunch;
    }

    /**
     * Whether the choice's algorithm is barred. An algorithm that is to blame for a hang, a crash, an error or a wrong
     * result anywhere is used nowhere, with any parameters.
     */
    public boolean bars(Collective collective, Choice choice) {
        return faults.getOrDefault(collective, Map.of()).containsKey(choice.algorithm());
    }

    /** The first fault of each barred algorithm. */
    public List<Observation> faults() {
        return faults.values().stream()
                .flatMap(byAlgorithm -> byAlgorithm.values().stream())
                .toList();
    }

    /** The default's first wrong result, its first error, its first hang and its first crash, where it has had any. */
    public List<Observation> faultsOfDefault() {
        return List.copyOf(faultsOfDefault.values());
    }

    /** Ends the command if the default has given a wrong result. */
    public void requireRightDefault() {
        Observation wrong = faultsOfDefault.get(Status.WRONG);
        if (wrong != null) {
            throw Failure.wrongDefault(wrong.point().toString());
        }
    }

    /** Returns the crashes and hangs for which no algorithm was blamed; see {@link Status#INTERRUPTED}. */
    public List<Observation> interruptions() {
        return Collections.unmodifiableList(interruptions);
    }
}
