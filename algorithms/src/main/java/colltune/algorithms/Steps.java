package colltune.algorithms;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An immutable step function from 0 upward: choices over sizes, or blocks of them over rank counts. */
public final class Steps<V> {
    /** The exclusive end of the last step. */
    public static final long END = Long.MAX_VALUE;

    /** One step. {@code to} is exclusive. */
    public record Step<V>(long from, long to, V value) {
        public boolean contains(long key) {
            return from <= key && key < to;
        }
    }

    private final NavigableMap<Long, V> starts = new TreeMap<>();

    /** Steps are keys of caches, and never change. */
    private final int hash;

    private Steps(NavigableMap<Long, V> source) {
        source.forEach((start, value) -> {
            if (starts.isEmpty() || !starts.lastEntry().getValue().equals(value)) {
                starts.put(start, value);
            }
        });
        hash = starts.hashCode();
    }

    public static <V> Steps<V> of(V value) {
        return new Builder<>(value).build();
    }

    public V at(long key) {
        return requireNonNull(starts.floorEntry(key)).getValue();
    }

    public List<Step<V>> steps() {
        List<Step<V>> steps = new ArrayList<>();
        starts.forEach((start, value) ->
                steps.add(new Step<>(start, Objects.requireNonNullElse(starts.higherKey(start), END), value)));
        return steps;
    }

    /** The step that holds a key. */
    public Step<V> stepAt(long key) {
        long start = requireNonNull(starts.floorKey(key));
        return new Step<>(start, Objects.requireNonNullElse(starts.higherKey(start), END), at(key));
    }

    /** The keys at which the value changes. */
    public List<Long> switches() {
        return List.copyOf(starts.tailMap(0L, false).keySet());
    }

    /** One that starts with these steps. */
    public Builder<V> builder() {
        Builder<V> builder = new Builder<>(at(0));
        builder.starts.putAll(starts);
        return builder;
    }

    public Steps<V> with(long from, long to, V value) {
        return builder().set(from, to, value).build();
    }

    public <R> Steps<R> map(Function<V, R> change) {
        return zip(this, (value, _) -> change.apply(value));
    }

    public <U, R> Steps<R> zip(Steps<U> other, BiFunction<V, U, R> combine) {
        NavigableMap<Long, R> result = new TreeMap<>();
        Stream.concat(starts.keySet().stream(), other.starts.keySet().stream())
                .distinct()
                .forEach(start -> result.put(start, combine.apply(at(start), other.at(start))));
        return new Steps<>(result);
    }

    /** Moves every switch point. The function must keep their order. */
    public Steps<V> rescale(LongUnaryOperator move) {
        NavigableMap<Long, V> result = new TreeMap<>();
        starts.forEach((start, value) -> result.put(start == 0 ? 0 : move.applyAsLong(start), value));
        return new Steps<>(result);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Steps<?> steps && hash == steps.hash && starts.equals(steps.starts);
    }

    @Override
    public int hashCode() {
        return hash;
    }

    @Override
    public String toString() {
        return starts.toString();
    }

    /** Paints ranges over each other; the last one wins. */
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
