package colltune.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import colltune.algorithms.Assumption;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Version;
import colltune.launch.Secrets;
import colltune.launch.SystemText;
import colltune.model.Failure;
import colltune.rules.RulesException;
import colltune.store.RunInfo;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.lang.management.ManagementFactory;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.HelpCommand;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.TypeConversionException;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * The entry point of every {@code colltune} command. It adds the options from a {@code --config} file, parses the
 * command line, runs a {@link Subcommand}, and turns any failure into a message and an exit code. If a {@code nightly}
 * command is refused for its options, the reason also goes into the site's history, since nobody watches a night start.
 */
@Command(
        name = "colltune",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        versionProvider = Main.Release.class,
        sortOptions = false,
        sortSynopsis = false,
        abbreviateSynopsis = true,
        usageHelpWidth = 100,
        synopsisSubcommandLabel = "COMMAND",
        description = "Tunes Open MPI's collective algorithms for your cluster.",
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {
            "0:done",
            "1:a check found an error, or verification failed",
            "2:bad usage or input",
            "3:MPI or the machine failed"
        },
        subcommands = {
            TuneCommand.class,
            ProfileCommand.class,
            CompareCommand.class,
            FitCommand.class,
            ImportCommand.class,
            ExportCommand.class,
            CheckCommand.class,
            ExplainCommand.class,
            InvestigateCommand.class,
            DoctorCommand.class,
            NightlyCommand.class,
            WhichCommand.class,
            HistoryCommand.class,
            PromoteCommand.class,
            RollbackCommand.class,
            JobCommand.class,
            ReportCommand.class,
            HelpCommand.class
        })
public final class Main {
    private final Console console;

    static final class Release implements IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"colltune " + RunInfo.release()};
        }
    }

    /** For the generators of shell completion and manual pages, which only read the options. */
    public Main() {
        this(new Console(
                new PrintWriter(Writer.nullWriter()), new PrintWriter(Writer.nullWriter()), Map.of(), false, 0));
    }

    private Main(Console console) {
        this.console = console;
    }

    Console console() {
        return console;
    }

    public static void main(String[] arguments) throws IOException {
        Locale.setDefault(Locale.ROOT);
        long start = System.nanoTime() - ManagementFactory.getRuntimeMXBean().getUptime() * 1_000_000;
        Path stderr = Path.of("/proc/self/fd/2");
        boolean terminal = Files.isSymbolicLink(stderr)
                && Files.readSymbolicLink(stderr).toString().matches("/dev/(pts/|tty).*")
                && !"dumb".equals(System.getenv("TERM"));
        Console console = new Console(
                new PrintWriter(new FileOutputStream(FileDescriptor.out), false, UTF_8),
                new PrintWriter(System.err, true, UTF_8),
                SystemText.withUsersLocale(System.getenv()),
                terminal,
                start);
        try {
            requireIntactNames(arguments);
        } catch (Failure e) {
            System.exit(fail(console, e));
        }
        System.exit(run(List.of(arguments), console));
    }

    /**
     * Refuses arguments and paths that Java could not decode. A misread path would lead to another folder, so this
     * check comes before anything is written.
     */
    private static void requireIntactNames(String[] arguments) {
        for (int i = 0; i < arguments.length; i++) {
            SystemText.require("argument " + (i + 1), arguments[i]);
        }
        SystemText.require("the path of the working folder", System.getProperty("user.dir"));
        for (String variable : List.of("HOME", "XDG_CACHE_HOME", "TMPDIR")) {
            SystemText.require(variable, System.getenv().getOrDefault(variable, ""));
        }
    }

    public static int run(List<String> arguments, Console console) {
        CommandLine commands = commands(console);
        int code;
        try {
            List<String> expanded = ConfigFile.expand(commands, arguments);
            code = commands.setParameterExceptionHandler((e, _) -> misuse(console, e, expanded))
                    .execute(expanded.toArray(String[]::new));
        } catch (IOException | Failure | RulesException e) {
            code = fail(console, e);
            NightlyCommand.refused(console, arguments, String.valueOf(failure(e).getMessage()));
        } catch (OutOfMemoryError _) {
            code = fail(console, Failure.machine("out of memory. Give Java more with JAVA_TOOL_OPTIONS=-Xmx4g"));
        }
        return console.out().checkError() && code == 0
                ? fail(console, Failure.machine("cannot write to standard output"))
                : code;
    }

    /** The parser of all commands. {@code colltune job} also uses it, to check the command that it wraps. */
    static CommandLine commands(Console console) {
        return new CommandLine(new Main(console))
                .setOut(console.out())
                .setErr(console.err())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setPosixClusteredShortOptionsAllowed(false)
                .registerConverter(Version.class, text -> convert(text, Version::parse))
                .registerConverter(Datatype.class, text -> convert(text, Datatype::parse))
                .registerConverter(Assumption.class, text -> convert(text, Assumption::parse))
                .registerConverter(Collective.class, text -> convert(text, Collective::parse))
                .registerConverter(Duration.class, text -> convert(text, Values::duration))
                .registerConverter(Values.Size.class, text -> convert(text, Values.Size::parse))
                .registerConverter(Values.Span.class, text -> convert(text, Values.Span::parse))
                .setExecutionExceptionHandler((e, _, _) -> fail(console, e));
    }

    private static <T> T convert(String text, Function<String, T> parse) {
        try {
            return parse.apply(text);
        } catch (IllegalArgumentException e) {
            throw new TypeConversionException(String.valueOf(e.getMessage()));
        }
    }

    /**
     * Reports a wrong command line, with secrets removed. Picocli's message quotes the arguments that it cannot place.
     * One argument may be a whole line that was meant for --launcher-args, so its words are searched for secrets too.
     */
    private static int misuse(Console console, ParameterException e, List<String> arguments) {
        Secrets secrets = Secrets.in(Stream.concat(
                        arguments.stream(),
                        arguments.stream()
                                .flatMap(argument -> Arrays.stream(argument.replaceFirst("^--[\\w-]+=(?=-)", "")
                                        .split("[\\s'\"]+", -1))))
                .toList());
        String message = secrets.removeFrom(String.valueOf(e.getMessage()));
        console.err().println("colltune: " + message);
        UnmatchedArgumentException.printSuggestions(e, console.err());
        console.err().println("See '" + e.getCommandLine().getCommandSpec().qualifiedName() + " --help'.");
        // A refused night goes into the site's history, which every user may read. The value of an unknown option may
        // be a password, so it is hidden.
        NightlyCommand.refused(
                console,
                arguments,
                e instanceof UnmatchedArgumentException unknown
                        ? "unknown arguments: " + Secrets.arguments(unknown.getUnmatched())
                        : message);
        return Failure.USAGE;
    }

    private static int fail(Console console, Exception exception) {
        Failure failure = failure(exception);
        console.err().println("colltune: " + failure.getMessage());
        return failure.exitCode();
    }

    /**
     * Decides the exit code. A missing or forbidden file is bad input (2). Any other I/O error, or a bug in colltune,
     * counts as a failure of the machine (3).
     */
    private static Failure failure(Exception exception) {
        return switch (exception instanceof UncheckedIOException unchecked ? unchecked.getCause() : exception) {
            case Failure known -> known;
            case RulesException rules -> Failure.usage(String.valueOf(rules.getMessage()));
            case InvalidPathException path -> Failure.usage("not a path: " + path.getMessage());
            case IOException e
            when e instanceof NoSuchFileException
                    || e instanceof AccessDeniedException
                    || e instanceof NotDirectoryException -> Failure.usage(Failure.describe(e));
            case IOException e -> Failure.machine(Failure.describe(e));
            case null, default ->
                Failure.machine("internal error, please report it: " + exception + " at "
                        + Arrays.stream(exception.getStackTrace())
                                .filter(frame -> frame.getClassName().startsWith("colltune"))
                                .findFirst()
                                .map(String::valueOf)
                                .orElse(""));
        };
    }
}
