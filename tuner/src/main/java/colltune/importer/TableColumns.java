package colltune.importer;

import colltune.algorithms.Collective;
import colltune.model.Failure;
import colltune.model.Texts;
import colltune.rules.Shell;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Decides what each column of a user's table of times holds, before {@code import}, {@code compare} or
 * {@code investigate} reads the rows. The option {@code --columns} comes first, and the headings decide the rest. Where
 * the headings leave a doubt, the command fails and says which {@code --columns} to give.
 *
 * <p>A column's <i>role</i> is its name in colltune's CSV, such as "ranks". A <i>wide</i> table has a column of times
 * for each algorithm, rank count or size, with headings such as "ring", "np64" or "4K".
 */
final class TableColumns {
    /** The keys of {@code --columns} that name columns of times, each with the microseconds in its unit. */
    private static final Map<String, Double> TIME_KEYS = Map.of("usec", 1.0, "msec", 1e3, "sec", 1e6, "nsec", 1e-3);

    /** A heading of a wide table that gives a rank count, such as "np64" or "64ranks". */
    private static final Pattern RANKS =
            Pattern.compile("(?:np|p|n|ranks|procs)(\\d{1,8})|(\\d{1,8})(?:ranks|procs|processes|tasks|cores)");

    /**
     * A column of times.
     *
     * @param scale the microseconds in the column's unit
     * @param fixed what the heading says of all the column's times, by role, such as algorithm=ring in a wide table
     */
    record Times(int index, double scale, Map<String, String> fixed) {}

    private final Path file;
    private final List<Heading> headings;
    private final Consumer<String> notes;
    private final Map<String, Integer> roles = new HashMap<>();

    /** The indexes of the columns whose use is settled. */
    private final Set<Integer> taken = new HashSet<>();

    private final List<Times> times = new ArrayList<>();

    /** The indexes of the unknown columns, which may hold a setting of the run. See {@link #conditions}. */
    private final List<Integer> others = new ArrayList<>();

    /** The column of the slowest rank's times, such as "Max Latency", if the table has one. */
    private Optional<Times> slowest = Optional.empty();

    TableColumns(Path file, List<Heading> headings, Map<String, String> given, Consumer<String> notes) {
        this.file = file;
        this.headings = headings;
        this.notes = notes;
        given.forEach(this::assign);
        for (int i = 0; i < headings.size(); i++) {
            Optional<String> role = isTuningDetail() && i == 0
                    ? Optional.of("ranks")
                    : headings.get(i).role();
            if (role.isPresent() && !taken.contains(i) && !given.containsKey(role.get())) {
                if (roles.put(role.get(), i) != null) {
                    throw unclear("has two columns for " + role.get(), role.get());
                }
                taken.add(i);
            }
        }
    }

    /**
     * Applies one entry of {@code --columns}, such as ranks=Procs or usec=2-5. A name is looked up as an exact heading
     * first, and then as a heading without its unit or as a column's number.
     */
    private void assign(String key, String names) {
        if (!TIME_KEYS.containsKey(key) && !CsvReader.known(key) && !key.equals("ignore")) {
            throw Failure.usage("--columns: '" + key + "' is none of ranks, bytes, algorithm, collective, ppn, nodes,"
                    + " usec, msec, sec, nsec, mca_set, ignore or another column of colltune's CSV");
        }
        boolean several = (key.equals("ignore") || TIME_KEYS.containsKey(key))
                && headings.stream().noneMatch(heading -> heading.text().equals(names));
        for (String name : several ? listed(names) : List.of(names)) {
            int index = IntStream.range(0, headings.size())
                    .filter(i -> headings.get(i).text().equalsIgnoreCase(name.strip()))
                    .findFirst()
                    .orElseGet(() -> IntStream.range(0, headings.size())
                            .filter(i -> isNamed(headings.get(i), name) || name.equals(Integer.toString(i + 1)))
                            .findFirst()
                            .orElseThrow(() -> unclear("has no column '" + name + "'", key)));
            taken.add(index);
            if (TIME_KEYS.containsKey(key)) {
                double scale = TIME_KEYS.getOrDefault(key, 1.0);
                times.add(new Times(
                        index, key.equals("usec") ? headings.get(index).scale().orElse(scale) : scale, Map.of()));
            } else if (!key.equals("ignore")) {
                roles.put(key, index);
            }
        }
    }

    /** The columns of a list such as old+new or 2-5. */
    private static List<String> listed(String names) {
        return Arrays.stream(names.split("\\+", -1))
                .flatMap(name -> name.matches("\\d{1,3}-\\d{1,3}")
                        ? IntStream.rangeClosed(
                                        Integer.parseInt(name.split("-", 2)[0]),
                                        Integer.parseInt(name.split("-", 2)[1]))
                                .mapToObj(Integer::toString)
                        : Stream.of(name))
                .toList();
    }

    /** Whether the user's name for a column matches the heading. The name may leave out the unit. */
    static boolean isNamed(Heading heading, String name) {
        return !heading.name().isEmpty()
                && heading.name().equals(Heading.of(name).name());
    }

    /** Whether the table is the detail.out of ompi-collectives-tuning, whose column #Nnodes holds rank counts. */
    boolean isTuningDetail() {
        return headings.size() > 2
                && headings.get(0).name().equals("nnodes")
                && headings.get(1).text().equalsIgnoreCase("Message_size");
    }

    boolean hasTimeColumn() {
        return !times.isEmpty() || headings.stream().anyMatch(Heading::isTime);
    }

    /**
     * Finds the columns of times, unless the user named them. It tries columns of repeats, then a single column of
     * times, then a wide table. Headings can be read as algorithms only if the collective is known.
     */
    void findTimes(Optional<Collective> collective) {
        List<Integer> repeats = IntStream.range(0, headings.size())
                .filter(i -> !taken.contains(i) && headings.get(i).isRepeat())
                .boxed()
                .toList();
        if (times.isEmpty() && repeats.size() > 1) {
            repeats.forEach(i -> times.add(new Times(i, headings.get(i).scale().orElse(1), Map.of())));
            taken.addAll(repeats);
            notes.accept(repeats.size() + " columns from '"
                    + headings.get(repeats.getFirst()).text() + "' on are taken as repeats"
                    + (headings.get(repeats.getFirst()).scale().isEmpty() ? ", in microseconds" : ""));
        }
        if (times.isEmpty()) {
            plainTimes();
        }
        if (times.isEmpty()) {
            wideTimes(collective);
        }
        if (times.isEmpty()) {
            throw unclear("has no clear column of times", "usec");
        }
        IntStream.range(0, headings.size())
                .filter(i -> !taken.contains(i)
                        && !headings.get(i).isTime()
                        && !headings.get(i).canBeIgnored())
                .forEach(others::add);
    }

    /**
     * Finds the one column of times of a table that is not wide. Columns of minima and maxima do not count, but the
     * slowest rank's column is taken if there is no other.
     */
    private void plainTimes() {
        List<Integer> all = IntStream.range(0, headings.size())
                .filter(i -> !taken.contains(i) && headings.get(i).isTime())
                .boxed()
                .toList();
        List<Integer> usual =
                all.stream().filter(i -> !headings.get(i).isExtreme()).toList();
        slowest = all.stream()
                .filter(i -> headings.get(i).isSlowest())
                .findFirst()
                .map(this::plain);
        if (usual.size() > 1) {
            throw unclear("has several columns of times", "usec");
        }
        usual.stream().findFirst().map(this::plain).or(() -> slowest).ifPresent(times::add);
    }

    private Times plain(int index) {
        Heading heading = headings.get(index);
        if (heading.scale().isEmpty()) {
            notes.accept(
                    "'" + heading.text() + "' names no unit, so it is taken as microseconds. Else give --columns msec="
                            + Shell.quote(heading.text()) + ", or sec= or nsec=");
        }
        return new Times(index, heading.scale().orElse(1), Map.of());
    }

    private void wideTimes(Optional<Collective> collective) {
        for (int i = 0; i < headings.size(); i++) {
            Heading heading = headings.get(i);
            // In a table with no header, each heading has the name "?".
            Map<String, String> fixed =
                    taken.contains(i) || heading.name().equals("?") ? Map.of() : fixedByHeading(heading, collective);
            if (!fixed.isEmpty()) {
                times.add(new Times(i, heading.scale().orElse(1), fixed));
                taken.add(i);
            }
        }
        if (!isTuningDetail()
                && times.stream()
                        .anyMatch(each -> headings.get(each.index()).scale().isEmpty())) {
            notes.accept("the times name no unit, so they are taken as microseconds");
        }
    }

    /**
     * What a heading of a wide table says of its column, such as ranks=64 for "np64"; empty if it says nothing. A bare
     * number is a rank count, size or algorithm if that is the only one of the three that has no column.
     */
    private Map<String, String> fixedByHeading(Heading heading, Optional<Collective> collective) {
        Matcher ranks = RANKS.matcher(heading.name());
        if (ranks.matches() && !has("ranks")) {
            return Map.of("ranks", ranks.group(ranks.group(1) == null ? 2 : 1));
        }
        if (heading.text().matches("(?i)\\d{1,9} ?([kmg]i?b?|b)") && !has("bytes")) {
            return Map.of("bytes", heading.text());
        }
        if (heading.name().matches("\\d+")) {
            List<String> open = Stream.of("ranks", "bytes", "algorithm")
                    .filter(role -> !has(role))
                    .toList();
            return open.size() == 1 ? Map.of(open.getFirst(), heading.name()) : Map.of();
        }
        String name = heading.name().replaceAll("^(time|latency)|(time|latency)$", "");
        return collective
                .filter(_ -> !has("algorithm"))
                .flatMap(known -> AlgorithmNames.find(known, name))
                .map(algorithm -> Map.of("algorithm", algorithm))
                .orElse(Map.of());
    }

    /** The error for a table whose columns cannot be told. It lists them, and suggests {@code --columns key=NAME}. */
    Failure unclear(String problem, String key) {
        return Failure.usage(file + " " + problem + ". Its columns are: "
                + Texts.list(headings.stream()
                        .map(Heading::text)
                        .filter(text -> !text.isEmpty())
                        .limit(40)
                        .toList())
                + ". Say which is which by name or number, as in --columns " + key + "=NAME"
                + (key.equals("ranks") ? "" : ",ranks=NAME") + (key.equals("bytes") ? "" : ",bytes=NAME")
                + (key.equals("usec") && headings.size() > 2
                        ? ". For repeats in several columns, give them all, as in usec=2-" + headings.size()
                        : ""));
    }

    boolean has(String role) {
        return roles.containsKey(role);
    }

    /** Whether the table gives a value for the role, in a column or in the headings of a wide table. */
    boolean gives(String role) {
        return has(role) || times.stream().allMatch(each -> each.fixed().containsKey(role));
    }

    boolean isWide() {
        return !times.getFirst().fixed().isEmpty();
    }

    List<Times> times() {
        return times;
    }

    Optional<Times> slowest() {
        return slowest;
    }

    /** Whether a column holds the slowest rank's times or averages over ranks. Empty if the headings do not tell. */
    Optional<String> statistic(Times column) {
        Heading heading = headings.get(column.index());
        if (heading.isSlowest()) {
            return Optional.of(Row.SLOWEST);
        }
        // ompi-collectives-tuning reads OSU's averages.
        return heading.isAverage() || slowest.isPresent() || isTuningDetail()
                ? Optional.of(Row.AVERAGE)
                : Optional.empty();
    }

    Optional<Heading> heading(String role) {
        return Optional.ofNullable(roles.get(role)).map(headings::get);
    }

    String cell(List<String> cells, String role) {
        return at(cells, roles.getOrDefault(role, cells.size()));
    }

    static String at(List<String> cells, int index) {
        return index < cells.size() ? cells.get(index) : "";
    }

    /**
     * The row's words in the unknown columns, such as a mapping or a library, as {@code heading=value}. They go into
     * mca_set, which keeps rows with different words apart.
     */
    String conditions(List<String> cells) {
        return others.stream()
                .filter(i ->
                        !isWide() || !RowParser.NO_TIME.matcher(at(cells, i)).matches())
                .filter(i -> !at(cells, i).isEmpty() && !isFigure(at(cells, i)))
                .map(i -> headings.get(i).text() + "=" + at(cells, i))
                .collect(Collectors.joining(" "));
    }

    /**
     * A sentence to append to advice such as "Give --collective", which sets one value for all rows. That advice is
     * wrong if an unknown column holds the value, so the sentence suggests {@code --columns}. Empty if no column is
     * unknown.
     */
    String unless(String role) {
        List<String> unknown = IntStream.range(0, headings.size())
                .filter(i -> !taken.contains(i)
                        && !headings.get(i).isTime()
                        && !headings.get(i).canBeIgnored())
                .mapToObj(i -> headings.get(i).text())
                .limit(5)
                .toList();
        return unknown.isEmpty()
                ? ""
                : " If one of the columns " + Texts.list(unknown) + " holds it, give --columns " + role + "="
                        + Shell.quote(unknown.getFirst()) + " or the like instead";
    }

    /** The headings of the unknown columns. */
    List<String> others() {
        return others.stream().map(i -> headings.get(i).text()).toList();
    }

    /**
     * Whether a cell is a number. A number in an unknown column is ignored, since it may as well be a result of the run
     * as a setting.
     */
    private static boolean isFigure(String cell) {
        return cell.matches("[+-]?\\d*[.,]?\\d+([eE][+-]?\\d+)?(\\(.*\\))?[x%]?");
    }
}
