package colltune.bench;

import colltune.decide.WallTimes;
import colltune.model.Texts;
import colltune.rules.Deployment;
import colltune.rules.Guard;
import colltune.rules.McaSet;
import colltune.rules.Preload;
import colltune.stats.Sample;
import colltune.store.Staging;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * The benchmark {@code bench/run guard}, which measures on a real Open MPI what the preloaded guard costs. The C
 * program guarded.c makes each call through the guard and straight into libmpi, in the same launch. The guarded set has
 * no rules here, so no faster algorithm hides the cost.
 *
 * <p>A plain call only passes the guard's checks, and is judged by the nanoseconds that these add on one rank. A
 * diverted call is one that the guard must reroute or pack, such as a reduction that does not commute. It is judged by
 * its time over the default's. The exit code is 1 if either is over its limit.
 */
@Command(
        name = "guard",
        mixinStandardHelpOptions = true,
        description =
                "What the guard adds to a plain call, and what a diverted call costs. Exits with 1 above 20 ns or 1.10x.")
final class GuardCost implements Callable<Integer> {
    private static final double MOST_NANOSECONDS = 20;
    private static final double MOST_SLOWDOWN = 1.10;
    private static final int SMALLEST = 8;

    @Option(names = "--ranks", split = ",", description = "For the diverted calls. Default: 2,4,8.")
    List<Integer> ranks = List.of(2, 4, 8);

    @Option(names = "--launches", description = "Default: 7.")
    int launches = 7;

    @Mixin
    Rig.Options options = new Rig.Options();

    private record Call(boolean diverted, long bytes, String name) {}

    @Override
    public Integer call() throws IOException {
        boolean within = true;
        try (Rig rig = new Rig(options)) {
            Path program = rig.compile("guarded");
            Deployment none = rig.installation.platform().unchanged();
            McaSet loading = new Staging(rig.scratch).stageGuarded(none, none);
            // On one rank a call takes so little that a few nanoseconds show.
            for (int count : Stream.concat(Stream.of(1), ranks.stream()).toList()) {
                for (Map.Entry<Call, WallTimes> timed :
                        time(rig, program, loading, count).entrySet()) {
                    Call call = timed.getKey();
                    WallTimes times = timed.getValue();
                    String what =
                            call.name() + ", " + Texts.size(call.bytes()) + " on " + Texts.count(count, "rank") + ": ";
                    if (count == 1 && !call.diverted() && call.bytes() == SMALLEST) {
                        double added = median(i -> times.b().get(i) - times.a().get(i));
                        System.out.println(what + Texts.decimal(added, 1) + " ns more");
                        within &= added <= MOST_NANOSECONDS;
                    } else if (count > 1 && call.diverted()) {
                        double ratio = median(i -> times.b().get(i) / times.a().get(i));
                        System.out.println(what + Texts.factor(ratio) + " the default's time");
                        within &= ratio <= MOST_SLOWDOWN;
                    }
                }
            }
        }
        return within ? 0 : 1;
    }

    private double median(IntToDoubleFunction ofLaunch) {
        return Sample.median(IntStream.range(0, launches).mapToDouble(ofLaunch).toArray());
    }

    /**
     * Returns each call's nanoseconds in each launch on {@code count} ranks. A is the default, and B the call through
     * the guard.
     */
    private Map<Call, WallTimes> time(Rig rig, Path program, McaSet loading, int count) throws IOException {
        List<String> command = rig.mpirun(count);
        command.addAll(loading.arguments());
        command.addAll(List.of(
                "env",
                "COLLTUNE_VERBOSE=1",
                new Preload(Path.of(loading.get(Guard.PARAMETER))).agent().toString(),
                program.toString()));
        Map<Call, WallTimes> times = new LinkedHashMap<>();
        for (int launch = 0; launch < launches; launch++) {
            String output = Rig.run(command, rig.scratch);
            if (!output.contains("has loaded its rules")) {
                throw new IOException("the guard did not act:\n" + output);
            }
            // A line reads "call KIND BYTES DEFAULT GUARDED NAME".
            for (String[] f : output.lines()
                    .filter(line -> line.startsWith("call "))
                    .map(line -> line.split(" ", 6))
                    .toList()) {
                WallTimes own = times.computeIfAbsent(
                        new Call(f[1].equals("diverted"), Long.parseLong(f[2]), f[5]),
                        _ -> new WallTimes(new ArrayList<>(), new ArrayList<>()));
                own.a().add(Double.valueOf(f[3]));
                own.b().add(Double.valueOf(f[4]));
            }
        }
        return times;
    }
}
