package colltune.algorithms;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An immutable step function, which gives a value to every key from 0 upward. The keys are sizes or rank counts: for
 * example, recursive_doubling below 8192 bytes and ring from there on. Neighbouring steps with equal values are merged.
 *
 * <p>This is how colltune holds whatever changes with the size or the rank count, such as a block of rules, tuned's
 * built-in table, or the sizes that are to be measured. These steps have nothing to do with han's steps.
 */
public final class Steps<V> {
    /** The exclusive end of the last step. */
    public static final long END = Long.MAX_VALUE;

    /** One step. {@code to} is exclusive. */
    public record Step<V>(long from, long to, V value) {
        public boolean contains(long key) {
            return from <= key && key < to;
        }
    }

    /** The first key of each step. It is an array and not a map, because a large run holds a million Steps. */
    private final long[] starts;

    private final List<V> values;

    /** Computed once, because Steps serve as keys of caches. */
    private final int hash;

    private Steps(NavigableMap<Long, V> source) {
        long[] keys = new long[source.size()];
        List<V> kept = new ArrayList<>(source.size());
        source.forEach((start, value) -> {
            if (kept.isEmpty() || !kept.getLast().equals(value)) {
                keys[kept.size()] = start;
                kept.add(value);
            }
        });
        starts = Arrays.copyOf(keys, kept.size());
        values = List.copyOf(kept);
        hash = 31 * Arrays.hashCode(starts) + values.hashCode();
    }

    public static <V> Steps<V> of(V value) {
        return new Builder<>(value).build();
    }

    private int indexOf(long key) {
        int found = Arrays.binarySearch(starts, key);
        return found >= 0 ? found : -found - 2;
    }

    private Step<V> step(int index) {
        return new Step<>(starts[index], index + 1 < starts.length ? starts[index + 1] : END, values.get(index));
    }

    public V at(long key) {
        return values.get(indexOf(key));
    }

    public List<Step<V>> steps() {
        List<Step<V>> steps = new ArrayList<>(starts.length);
        for (int index = 0; index < starts.length; index++) {
            steps.add(step(index));
        }
        return steps;
    }

    /** The step that holds a key. */
    public Step<V> stepAt(long key) {
        return step(indexOf(key));
    }

    /** The keys at which the value changes. */
    public List<Long> switches() {
        return Arrays.stream(starts, 1, starts.length).boxed().toList();
    }

    /** Returns a builder that starts with these steps. */
    public Builder<V> builder() {
        Builder<V> builder = new Builder<>(at(0));
        steps().forEach(step -> builder.starts.put(step.from, step.value));
        return builder;
    }

    /** Returns a copy that has {@code value} from {@code from} to below {@code to}. */
    public Steps<V> with(long from, long to, V value) {
        return builder().set(from, to, value).build();
    }

    public <R> Steps<R> map(Function<V, R> change) {
        return zip(this, (value, _) -> change.apply(value));
    }

    /** Combines this function's value with the other's at every key. The result can change wherever either does. */
    public <U, R> Steps<R> zip(Steps<U> other, BiFunction<V, U, R> combine) {
        NavigableMap<Long, R> result = new TreeMap<>();
        for (long[] keys : List.of(starts, other.starts)) {
            for (long start : keys) {
                result.computeIfAbsent(start, _ -> combine.apply(at(start), other.at(start)));
            }
        }
        return new Steps<>(result);
    }

    /** Moves every switch point. The function must keep their order. */
    public Steps<V> rescale(LongUnaryOperator move) {
        NavigableMap<Long, V> result = new TreeMap<>();
        steps().forEach(step -> result.put(step.from == 0 ? 0 : move.applyAsLong(step.from), step.value));
        return new Steps<>(result);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof Steps<?> steps
                        && hash == steps.hash
                        && Arrays.equals(starts, steps.starts)
                        && values.equals(steps.values));
    }

    @Override
    public int hashCode() {
        return hash;
    }

    @Override
    public String toString() {
        return builder().starts.toString();
    }

    /** Builds a step function range by range. Where ranges overlap, the one that was set last wins. */
    public static final class Builder<V> {
        private final NavigableMap<Long, V> starts = new TreeMap<>();

        public Builder(V background) {
            starts.put(0L, background);
        }

        public Builder<V> set(long from, long to, V value) {
            if (from < to) {
                if (to != END) {
                    starts.put(to, requireNonNull(starts.floorEntry(to)).getValue());
                }
                starts.subMap(from, to).clear();
                starts.put(from, value);
            }
            return this;
        }

        public Steps<V> build() {
            return new Steps<>(starts);
        }
    }
}
