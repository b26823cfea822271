package colltune.application;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/**
 * The totals of one rank's collective calls in a job that {@code colltune profile} has run. The recorder, a library
 * preloaded into the job, writes them to a file in MPI_Finalize. After the job, the files of all ranks are added up
 * into the profile and deleted. The file's binary layout is that of the structs in src/main/c/recorder/table.c. Times
 * are in nanoseconds.
 *
 * @param job the job's PMIx namespace, which tells the jobs of one script apart
 * @param missedNanoseconds the time of the calls that went unrecorded because the recorder's table was full
 */
record RankFile(String job, String host, int ranks, int rank, long missedNanoseconds, List<Row> rows) {
    static final String ENDING = ".rank";
    private static final int SAMPLES = 32;
    private static final int HEADER_BYTES = 2 * 256 + 5 * Long.BYTES;
    private static final int ROW_BYTES = 32 + (11 + 2 * SAMPLES) * Long.BYTES;

    /**
     * What the recorder noticed about a call's buffers, operation and datatypes. The order must match the bits of
     * {@code enum trait} in recorder.h.
     */
    enum Trait {
        IN_PLACE,
        USER_COMMUTATIVE,
        USER_NON_COMMUTATIVE,
        /** MPI_MAXLOC or MPI_MINLOC. BUILT_IN is any other predefined operation. */
        LOCATING,
        BUILT_IN,
        /** A datatype whose lower bound is not 0. */
        SHIFTED,
        /** A count or datatype that MPI ignores differs from the one that MPI uses. */
        IGNORED_DIFFERS,
        GAPS,
        BYTE,
        SHORT,
        INT,
        LONG,
        FLOAT,
        DOUBLE,
        COMPLEX,
        LONG_DOUBLE,
        /** A predefined pair, such as MPI_DOUBLE_INT. */
        PAIR,
        DERIVED;

        static final Set<Trait> OPERATIONS = Set.copyOf(EnumSet.range(USER_COMMUTATIVE, BUILT_IN));
        static final Set<Trait> DATATYPES = Set.copyOf(EnumSet.range(BYTE, DERIVED));

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /**
     * The totals of a rank's calls of one MPI function, in one group and one bin of sizes.
     *
     * @param group identifies the communicator's members. Communicators with the same members have the same group
     * @param bin the smallest size of the bin, whose sizes differ by about 6% at most; -1 if sizes may differ by rank
     * @param inter whether the communicator is an intercommunicator
     * @param count the number of calls
     * @param counts a checksum of the calls' element counts and element sizes
     * @param stays the times of up to 32 sampled calls. All ranks sample the same calls
     */
    record Row(
            String function,
            long group,
            long bin,
            int ranks,
            boolean inter,
            long count,
            long nanoseconds,
            long bytes,
            long minBytes,
            long maxBytes,
            long counts,
            Set<Trait> traits,
            List<Stay> stays) {}

    /** When a rank entered and left a call, by its host's wall clock. */
    record Stay(long begin, long end) {}

    /**
     * Reads a rank's file. The result is empty if the rank did not reach MPI_Finalize, or could not write the whole
     * file.
     */
    static Optional<RankFile> read(Path file) throws IOException {
        ByteBuffer in = ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.nativeOrder());
        if (in.remaining() < HEADER_BYTES) {
            return Optional.empty();
        }
        String job = text(in, 256);
        String host = text(in, 256);
        int ranks = (int) in.getLong();
        int rank = (int) in.getLong();
        long count = in.getLong();
        long clockOffset = in.getLong();
        long missed = in.getLong();
        if (in.remaining() != count * ROW_BYTES) {
            return Optional.empty();
        }
        List<Row> rows = new ArrayList<>();
        while (in.hasRemaining()) {
            rows.add(row(in, clockOffset));
        }
        return Optional.of(new RankFile(job, host, ranks, rank, missed, rows));
    }

    private static Row row(ByteBuffer in, long clockOffset) {
        String function = text(in, 32);
        long group = in.getLong();
        long bin = in.getLong();
        int ranks = (int) in.getLong();
        boolean inter = in.getLong() != 0;
        long count = in.getLong();
        return new Row(
                function,
                group,
                bin,
                ranks,
                inter,
                count,
                in.getLong(),
                in.getLong(),
                in.getLong(),
                in.getLong(),
                in.getLong(),
                traits(in.getLong()),
                stays(in, count, clockOffset));
    }

    private static List<Stay> stays(ByteBuffer in, long count, long clockOffset) {
        List<Stay> stays = new ArrayList<>();
        for (int i = 0; i < SAMPLES; i++) {
            stays.add(new Stay(in.getLong() + clockOffset, in.getLong() + clockOffset));
        }
        return stays.subList(0, (int) Math.min(count, SAMPLES));
    }

    private static Set<Trait> traits(long bits) {
        Set<Trait> traits = EnumSet.noneOf(Trait.class);
        BitSet.valueOf(new long[] {bits}).stream().forEach(bit -> traits.add(Trait.values()[bit]));
        return traits;
    }

    private static String text(ByteBuffer in, int length) {
        byte[] bytes = new byte[length];
        in.get(bytes);
        return new String(bytes, ISO_8859_1).split("\0", 2)[0];
    }
}
