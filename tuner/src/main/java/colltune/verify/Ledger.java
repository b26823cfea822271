package colltune.verify;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The paired times of comparisons, kept so that a resumed run need not take them again. */
public final class Ledger {
    /** The times of one trial in one launch, or in two neighbouring ones. A challenger that failed took forever. */
    public record Entry(String key, double baseline, double challenger) {}

    private final Map<String, List<Entry>> entries = new HashMap<>();
    private final Consumer<Entry> log;

    public Ledger(List<Entry> earlier, Consumer<Entry> log) {
        this.log = log;
        earlier.forEach(this::keep);
    }

    public static Ledger inMemory() {
        return new Ledger(List.of(), _ -> {});
    }

    void add(Entry entry) {
        log.accept(entry);
        keep(entry);
    }

    private void keep(Entry entry) {
        entries.computeIfAbsent(entry.key(), _ -> new ArrayList<>()).add(entry);
    }

    List<Entry> get(String key) {
        return entries.getOrDefault(key, List.of());
    }
}
