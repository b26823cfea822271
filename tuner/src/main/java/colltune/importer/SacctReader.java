package colltune.importer;

import colltune.model.Failure;
import colltune.model.JobMix;
import colltune.model.Texts;
import java.io.IOException;
import java.io.LineNumberReader;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Reads Slurm's accounting, as {@code sacct --parsable2} prints it, into a {@link JobMix}: the core-hours used at each
 * number of hosts and ranks per host. The user gives the file to {@code tune} or {@code nightly} as {@code --jobs}, and
 * the mix decides which rank counts and layouts are tuned, unless other options or profiles name them.
 *
 * <p>Slurm records a number of tasks only for the steps of srun. So a job counts with the layout in which its steps ran
 * longest. A job that uses mpirun has no step, or only a step of daemons, and counts as one rank on each of its cores.
 */
public final class SacctReader {
    public static final String COMMAND = "sacct --allusers --starttime now-30days --parsable2 --noconvert"
            + " --format JobID,Partition,NNodes,NTasks,AllocCPUS,ElapsedRaw,JobName";

    private static final long MAX_FILE_BYTES = 1L << 31;

    /** The names of the steps that hold mpirun's daemons. Such a step has one task a host, which is no rank. */
    private static final Set<String> DAEMONS = Set.of("orted", "prted");

    /** The steps in which Intel MPI and MPICH start their ranks. Such jobs are left out. */
    private static final Pattern OF_ANOTHER_MPI = Pattern.compile("(hydra_|pmi_).*proxy");

    private static final Pattern COUNT = Pattern.compile("(\\d{1,9}(?:\\.\\d{1,3})?)([kK]?)");
    private static final Pattern ELAPSED = Pattern.compile("(?:(\\d{1,5})-)?(?:(\\d{1,5}):)?(\\d\\d?):(\\d\\d)");

    /** The layout of a step that holds mpirun's daemons. */
    private static final Nodes OF_MPIRUN = new Nodes(0, 0);

    private record Nodes(int hosts, int ppn) {}

    /** What the file's lines say about one job and its steps. */
    private static final class Job {
        String partition = "";
        Nodes oneRankACore = OF_MPIRUN;
        double coreHours;
        double seconds;
        boolean ofAnotherMpi;
        final Map<Nodes, Double> stepSeconds = new LinkedHashMap<>(2);

        /** The layout that ran longest, or {@link #OF_MPIRUN} if Slurm did not record its ranks. */
        Nodes layout() {
            Map<Nodes, Double> all = new LinkedHashMap<>(stepSeconds);
            // On a single node mpirun starts no step, so the time outside all steps is counted as mpirun's.
            if (oneRankACore.hosts() == 1) {
                all.merge(
                        OF_MPIRUN,
                        seconds
                                - stepSeconds.values().stream()
                                        .mapToDouble(Double::doubleValue)
                                        .sum(),
                        Double::sum);
            }
            return all.entrySet().stream()
                    .max(Map.Entry.comparingByValue())
                    .map(Map.Entry::getKey)
                    .orElse(OF_MPIRUN);
        }
    }

    private final Path file;
    private final int slots;
    private final Map<String, Job> jobs = new HashMap<>();
    private List<String> header = List.of();
    private int unread;
    private int firstUnread;

    private SacctReader(Path file, int slots) {
        this.file = file;
        this.slots = slots;
    }

    /**
     * Adds up the jobs of a file.
     *
     * @param partition the only partition whose jobs count; empty for all
     * @param slots the cores of a node. Slurm counts hardware threads, and mpirun starts no more ranks than there are
     *     cores
     * @param remarks gets what was left out or assumed
     */
    public static JobMix read(Path file, String partition, int slots, Consumer<String> remarks) throws IOException {
        SacctReader reader = new SacctReader(file, slots);
        try (LineNumberReader lines = TextFile.lines(file, MAX_FILE_BYTES)) {
            Pattern separator = reader.findHeader(lines);
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                // sacct does not quote a separator in a job's name, so the last column takes the rest of the line.
                reader.row(cells(line, separator, reader.header.size()), lines.getLineNumber());
            }
        }
        return reader.mix(partition, remarks);
    }

    private static List<String> cells(String line, Pattern separator, int most) {
        return Arrays.stream(separator.split(line, most))
                .map(cell -> cell.replace("\"", "").strip())
                .toList();
    }

    private Pattern findHeader(LineNumberReader lines) throws IOException {
        for (String line = lines.readLine();
                line != null && lines.getLineNumber() <= CsvReader.MAX_TITLE_LINES;
                line = lines.readLine()) {
            for (String each : List.of("|", ",", ";", "\t")) {
                Pattern separator = Pattern.compile(Pattern.quote(each));
                header = cells(line.toLowerCase(Locale.ROOT), separator, -1);
                if (hasAnyColumn("jobid", "jobidraw")
                        && hasAnyColumn("nnodes", "allocnodes")
                        && hasAnyColumn("elapsedraw", "elapsed")
                        && hasAnyColumn("alloccpus", "ncpus", "ntasks")) {
                    return separator;
                }
            }
        }
        throw Failure.usage(
                file + " has no header with the columns JobID, NNodes, AllocCPUS and ElapsedRaw between bars."
                        + " Write it with: " + COMMAND);
    }

    private boolean hasAnyColumn(String... columns) {
        return Arrays.stream(columns).anyMatch(header::contains);
    }

    /** The row's first cell that is not empty among these columns, or else an empty string. */
    private String cell(List<String> row, String... columns) {
        for (String column : columns) {
            int index = header.indexOf(column);
            if (index >= 0 && index < row.size() && !row.get(index).isEmpty()) {
                return row.get(index);
            }
        }
        return "";
    }

    private void row(List<String> row, int line) {
        String nodes = cell(row, "nnodes", "allocnodes");
        // The header comes again where files were joined.
        if (String.join("", row).isEmpty() || nodes.matches("(?i)nnodes|allocnodes")) {
            return;
        }
        int hosts = count(nodes);
        int tasks = count(cell(row, "ntasks"));
        int cores = count(cell(row, "alloccpus", "ncpus", "ntasks"));
        double seconds = seconds(cell(row, "elapsedraw", "elapsed"));
        String[] id = cell(row, "jobid", "jobidraw").split("\\.", 2);
        boolean isStep = id.length > 1;
        if (seconds == 0 || (isStep && !id[1].matches("\\d+"))) {
            return; // It never ran, or is the batch script itself.
        }
        if (hosts < 1 || seconds < 0 || (isStep ? tasks : cores) < 1) {
            firstUnread = unread++ == 0 ? line : firstUnread;
            return;
        }
        Job job = jobs.computeIfAbsent(id[0], _ -> new Job());
        job.ofAnotherMpi |=
                isStep && OF_ANOTHER_MPI.matcher(cell(row, "jobname")).matches();
        if (!isStep) {
            job.partition = cell(row, "partition");
            job.oneRankACore = new Nodes(hosts, Math.min(slots, Math.ceilDiv(cores, hosts)));
            job.coreHours = cores * seconds / 3600;
            job.seconds = seconds;
        }
        if (tasks > 0) {
            job.stepSeconds.merge(
                    DAEMONS.contains(cell(row, "jobname")) ? OF_MPIRUN : new Nodes(hosts, Math.ceilDiv(tasks, hosts)),
                    seconds,
                    Double::sum);
        }
    }

    /** Parses a count, or returns -1 if the text is no number. Without --noconvert, sacct prints 1024 as 1K. */
    private static int count(String text) {
        Matcher number = COUNT.matcher(text);
        return number.matches()
                ? (int) (Double.parseDouble(number.group(1)) * (number.group(2).isEmpty() ? 1 : 1024))
                : -1;
    }

    /** Parses a time into seconds, from a plain number or [DD-[HH:]]MM:SS. Returns -1 if the text is neither. */
    private static double seconds(String text) {
        Matcher time = ELAPSED.matcher(text);
        if (!time.matches()) {
            return count(text);
        }
        int[] units = {86_400, 3600, 60, 1};
        return IntStream.range(0, units.length)
                .filter(i -> time.group(i + 1) != null)
                .mapToDouble(i -> (double) units[i] * Integer.parseInt(time.group(i + 1)))
                .sum();
    }

    /**
     * Adds up the core-hours of each layout. It leaves out jobs of one rank, heterogeneous jobs, jobs of another MPI
     * and jobs of other partitions.
     */
    private JobMix mix(String partition, Consumer<String> remarks) {
        Map<Nodes, Double> coreHours = new HashMap<>();
        double ofMpirun = 0;
        int counted = 0;
        for (Map.Entry<String, Job> entry : jobs.entrySet()) {
            Job job = entry.getValue();
            boolean assumed = job.layout().equals(OF_MPIRUN);
            Nodes layout = assumed ? job.oneRankACore : job.layout();
            boolean heterogeneous = entry.getKey().contains("+");
            if (job.coreHours > 0
                    && (layout.hosts() > 1 || layout.ppn() > 1)
                    && !heterogeneous
                    && !job.ofAnotherMpi
                    && (partition.isEmpty() || job.partition.isEmpty() || job.partition.equals(partition))) {
                coreHours.merge(layout, job.coreHours, Double::sum);
                ofMpirun += assumed ? job.coreHours : 0;
                counted++;
            }
        }
        String where = partition.isEmpty() ? "" : " in partition " + partition;
        if (counted == 0) {
            throw Failure.usage(file + " has no job of several ranks" + where + ". Write it with: " + COMMAND);
        }
        JobMix mix = new JobMix(coreHours.entrySet().stream()
                .map(use -> new JobMix.Use(use.getKey().hosts(), use.getKey().ppn(), use.getValue()))
                .toList());
        remarks.accept(
                file + ": " + counted + " of " + Texts.count(jobs.size(), "job")
                        + " that ran for a second or more could use rules" + where
                        + (ofMpirun == 0
                                ? "."
                                : ". For " + Texts.percent(ofMpirun, JobMix.coreHours(mix.uses()))
                                        + " of their core-hours Slurm recorded no ranks, as under mpirun, so those count as one rank a core."));
        if (!hasAnyColumn("jobname") && hasAnyColumn("ntasks")) {
            remarks.accept("warning: " + file + " has no JobName column, so the daemons of mpirun count as ranks.");
        }
        if (unread > 0) {
            remarks.accept("warning: " + file + ": left out " + Texts.count(unread, "line")
                    + " that could not be read. The first is line " + firstUnread + ".");
        }
        return mix;
    }
}
