package colltune.probe;

import static java.nio.charset.StandardCharsets.UTF_8;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Owner;
import colltune.model.Status;
import colltune.model.Style;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Encodes and decodes the text between the ranks of a launch and the controller, which is the colltune process that the
 * user started. A {@link Plan}, which asks for timings or checks, goes to rank 0's standard input. A {@link Report}
 * comes back as a line of output that starts with {@link #MARK}. Both sides run this class, and no file stores the
 * text.
 */
public final class Wire {
    public static final String MARK = "@colltune ";

    private Wire() {}

    /** A rank's arguments: the rank count of its job, and the files that all ranks must see alike. */
    public static List<String> arguments(int ranks, List<String> files) {
        List<String> arguments = new ArrayList<>(List.of(Integer.toString(ranks)));
        for (String file : files) {
            // Launchers and their remote shells treat some characters specially.
            arguments.add(hex(file));
        }
        return arguments;
    }

    static List<String> files(List<String> arguments) {
        List<String> files = new ArrayList<>();
        for (String file : arguments.subList(1, arguments.size())) {
            files.add(text(file));
        }
        return files;
    }

    /**
     * Encodes a plan: one line with its settings and the rules that it uses, one line for each part, and an empty line.
     */
    public static String input(Plan plan) {
        Map<Rules, Integer> numbers = new LinkedHashMap<>();
        StringBuilder text = new StringBuilder();
        for (Plan.Part part : plan.parts()) {
            Team team = part.team();
            text.append(join(
                    ',', part.turn(), part.firstTask(), team.first(), team.ranks(), team.perHost(), team.stride()));
            part.tasks().forEach(task -> text.append(' ').append(encode(task, numbers)));
            text.append('\n');
        }
        StringBuilder head = new StringBuilder(join(
                ',',
                plan.type().name(),
                plan.seed(),
                plan.seconds(),
                plan.careful(),
                plan.cores().perMachine(),
                plan.cores().hostsPerMachine()));
        for (Rules rules : numbers.keySet()) {
            head.append(' ').append(join(',', hex(rules.tuned()), hex(rules.han())));
            rules.variables().forEach((name, value) -> head.append(',').append(join(',', name, value)));
        }
        return head + "\n" + text + "\n";
    }

    /**
     * Encodes a task as one word, which refers to rules by number.
     *
     * @param numbers the numbers of the rules that the plan has used so far. New rules are added to it
     */
    public static String encode(Task task, Map<Rules, Integer> numbers) {
        return switch (task) {
            case Task.Timing t -> {
                StringBuilder text = new StringBuilder(join(
                        ',',
                        "time",
                        t.collective().name(),
                        t.bytes(),
                        t.ranks(),
                        t.style().name(),
                        t.seats()));
                for (Contender contender : t.contenders()) {
                    text.append(',').append(encode(contender, numbers));
                }
                yield text.toString();
            }
            case Task.Tail t -> join(',', "tail", t.collective().name(), t.bytes());
            case Task.Canary t ->
                join(',', "canary", t.collective().name(), t.bytes(), t.ranks(), encode(t.contender(), numbers));
            case Task.Trace t ->
                join(
                        ',',
                        "trace",
                        t.collective().name(),
                        t.bytes(),
                        t.ranks(),
                        encode(t.contender(), numbers),
                        t.owner().name());
            case Task.Witness t ->
                join(
                        ',',
                        "witness",
                        t.collective().name(),
                        t.bytes(),
                        t.ranks(),
                        t.type().name(),
                        t.commutative(),
                        encode(t.contender(), numbers));
            case Task.OrderCheck t ->
                join(',', "order", t.collective().name(), t.bytes(), t.ranks(), encode(t.contender(), numbers));
            case Task.LoadedFile _ -> "file";
            case Task.HostMemory _ -> "memory";
            case Task.Variable t -> join(',', "variable", t.name());
            case Task.LegalCalls t ->
                join(
                        ',',
                        "legal",
                        t.collective().name(),
                        encode(t.contender(), numbers),
                        join('/', t.rankCounts().toArray()),
                        join('/', t.kinds().stream().map(CallKind::name).toArray()));
            case Task.PingPong t -> join(',', "ping", t.peer(), t.bytes(), t.from());
        };
    }

    static String encode(Contender contender, Map<Rules, Integer> numbers) {
        if (contender instanceof Contender.Forced(Choice c, Rules rules)) {
            if (rules != null) {
                numbers.putIfAbsent(rules, numbers.size());
            }
            return join(
                    '/',
                    "f",
                    c.algorithm(),
                    c.fanout(),
                    c.segsize(),
                    c.maxRequests(),
                    c.radix(),
                    rules == null ? -1 : numbers.getOrDefault(rules, -1));
        }
        Contender.Resized resized = (Contender.Resized) contender;
        return join('/', "r", resized.bytes(), resized.calls());
    }

    /** Decodes a plan for one rank. The parts of teams that the rank is not in are left without tasks. */
    static Plan plan(String input, int rank) {
        String[] lines = input.split("\n", -1);
        String[] words = lines[0].split(" ", -1);
        List<Rules> rules = new ArrayList<>();
        for (int i = 1; i < words.length; i++) {
            String[] f = words[i].split(",", -1);
            Map<String, Integer> variables = new TreeMap<>();
            for (int field = 2; field < f.length; field += 2) {
                variables.put(f[field], number(f[field + 1]));
            }
            rules.add(new Rules(text(f[0]), text(f[1]), variables));
        }
        List<Plan.Part> parts = new ArrayList<>();
        for (int i = 1; i < lines.length - 1; i++) {
            parts.add(part(lines[i].split(" ", 2), rank, rules));
        }
        String[] head = words[0].split(",", -1);
        return new Plan(
                Datatype.valueOf(head[0]),
                Long.parseLong(head[1]),
                Double.parseDouble(head[2]),
                Boolean.parseBoolean(head[3]),
                new CoreLimit(number(head[4]), number(head[5])),
                parts);
    }

    private static Plan.Part part(String[] headAndTasks, int rank, List<Rules> rules) {
        String[] f = headAndTasks[0].split(",", -1);
        Team team = new Team(number(f[2]), number(f[3]), number(f[4]), number(f[5]));
        List<Task> tasks = new ArrayList<>();
        if (team.has(rank)) {
            for (String task : headAndTasks[1].split(" ", -1)) {
                tasks.add(task(task.split(",", -1), rules));
            }
        }
        return new Plan.Part(number(f[0]), team, number(f[1]), tasks);
    }

    private static Task task(String[] f, List<Rules> rules) {
        if (f[0].equals("file")) {
            return new Task.LoadedFile();
        }
        if (f[0].equals("variable")) {
            return new Task.Variable(f[1]);
        }
        if (f[0].equals("memory")) {
            return new Task.HostMemory();
        }
        if (f[0].equals("legal")) {
            return new Task.LegalCalls(
                    Collective.valueOf(f[1]),
                    contender(f[2], rules),
                    Arrays.stream(f[3].split("/", -1)).map(Integer::valueOf).toList(),
                    Arrays.stream(f[4].split("/", -1)).map(CallKind::valueOf).toList());
        }
        long bytes = Long.parseLong(f[2]);
        if (f[0].equals("ping")) {
            return new Task.PingPong(number(f[3]), number(f[1]), bytes);
        }
        Collective collective = Collective.valueOf(f[1]);
        return switch (f[0]) {
            case "tail" -> new Task.Tail(collective, bytes);
            case "canary" -> new Task.Canary(collective, number(f[3]), bytes, contender(f[4], rules));
            case "trace" ->
                new Task.Trace(Owner.valueOf(f[5]), collective, number(f[3]), bytes, contender(f[4], rules));
            case "witness" ->
                new Task.Witness(
                        collective,
                        number(f[3]),
                        bytes,
                        Datatype.valueOf(f[4]),
                        Boolean.parseBoolean(f[5]),
                        contender(f[6], rules));
            case "order" -> new Task.OrderCheck(collective, number(f[3]), bytes, contender(f[4], rules));
            default -> {
                List<Contender> contenders = new ArrayList<>();
                for (int i = 6; i < f.length; i++) {
                    contenders.add(contender(f[i], rules));
                }
                yield new Task.Timing(collective, number(f[3]), number(f[5]), bytes, Style.valueOf(f[4]), contenders);
            }
        };
    }

    private static Contender contender(String text, List<Rules> rules) {
        String[] f = text.split("/", -1);
        if (f[0].equals("r")) {
            return new Contender.Resized(Long.parseLong(f[1]), number(f[2]));
        }
        return new Contender.Forced(
                new Choice(number(f[1]), number(f[2]), number(f[3]), number(f[4]), number(f[5])),
                number(f[6]) < 0 ? null : rules.get(number(f[6])));
    }

    public static String line(Report report) {
        if (report instanceof Report.Begin begin) {
            return MARK + join(' ', "begin", begin.task(), begin.contender());
        }
        if (report instanceof Report.Result result) {
            StringBuilder text = new StringBuilder(join(
                    ' ',
                    "result",
                    result.task(),
                    result.contender(),
                    result.status().name()));
            for (double value : result.values()) {
                text.append(' ').append(value);
            }
            return MARK + text;
        }
        if (report instanceof Report.Rank rank) {
            return MARK
                    + join(
                            ' ',
                            "rank",
                            rank.rank(),
                            rank.worldSize(),
                            rank.host(),
                            "x" + HexFormat.of().formatHex(rank.cores().toByteArray()),
                            rank.checksum(),
                            hex(rank.processor()),
                            hex(rank.network()),
                            hex(rank.machine()),
                            hex(String.join(" ", rank.ports())));
        }
        return MARK
                + (report instanceof Report.End end
                        ? "end " + end.residentKib()
                        : "abort " + ((Report.Abort) report).message());
    }

    /** The report in a line of a launch's output, if there is a whole one. Launchers may put a tag before it. */
    public static Optional<Report> report(String line) {
        int mark = line.indexOf(MARK);
        if (mark < 0) {
            return Optional.empty();
        }
        String[] f = line.substring(mark + MARK.length()).split(" ", -1);
        try {
            return Optional.ofNullable(
                    switch (f[0]) {
                        case "begin" -> new Report.Begin(number(f[1]), number(f[2]));
                        case "result" ->
                            new Report.Result(
                                    number(f[1]),
                                    number(f[2]),
                                    Status.valueOf(f[3]),
                                    Arrays.stream(f, 4, f.length)
                                            .map(Double::valueOf)
                                            .toList());
                        case "rank" ->
                            new Report.Rank(
                                    number(f[1]),
                                    number(f[2]),
                                    f[3],
                                    BitSet.valueOf(HexFormat.of().parseHex(f[4].substring(1))),
                                    Long.parseLong(f[5]),
                                    text(f[6]),
                                    text(f[7]),
                                    text(f[8]),
                                    Arrays.stream(text(f[9]).split(" "))
                                            .filter(port -> !port.isEmpty())
                                            .toList());
                        case "end" -> new Report.End(Long.parseLong(f[1]));
                        case "abort" -> new Report.Abort(line.substring(mark + MARK.length() + "abort ".length()));
                        default -> null;
                    });
        } catch (IllegalArgumentException | IndexOutOfBoundsException _) {
            return Optional.empty(); // Cut short by a rank that died.
        }
    }

    /** Encodes any text as one word. The leading x keeps an empty text from vanishing. */
    private static String hex(String text) {
        return "x" + HexFormat.of().formatHex(text.getBytes(UTF_8));
    }

    private static String text(String hex) {
        return new String(HexFormat.of().parseHex(hex.substring(1)), UTF_8);
    }

    private static int number(String text) {
        return Integer.parseInt(text);
    }

    private static String join(char separator, Object... fields) {
        StringBuilder text = new StringBuilder();
        for (Object field : fields) {
            text.append(field).append(separator);
        }
        return text.substring(0, text.length() - 1);
    }
}
