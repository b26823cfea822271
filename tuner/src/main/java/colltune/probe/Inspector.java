package colltune.probe;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.model.Status;
import java.nio.IntBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs, in a rank, the tasks that show what Open MPI did rather than how fast: {@link Task.Canary}, {@link Task.Trace},
 * {@link Task.Witness} and {@link Task.OrderCheck}. Their answers show that forcing works before anything is measured,
 * and prove that written rules are obeyed and keep reductions in order. {@code doctor}, {@code explain --live} and
 * {@code check --live} use them too. The ranks only report; the colltune process that launched them draws the
 * conclusions.
 */
final class Inspector {
    private static final int MPI_ERR_ARG = 13;
    private static final int STANDARD_ERROR = 2;

    /** The ints that are copied between C and Java at a time. */
    private static final int SLICE = 1 << 14;

    /** A fingerprint has to fit the 53 bits of a double. */
    private static final long FINGERPRINT_MASK = (1L << 48) - 1;

    private final Native mpi;
    private final NativeBinding binding;
    private final Control control;
    private final CandidateCommunicators communicators;
    private final Memory send;
    private final Memory receive;
    private final Memory scratch = Memory.allocate(Long.BYTES);
    private final Memory log = Memory.allocate(4096);
    private final int[] earlier = new int[SLICE];
    private final int[] later = new int[SLICE];
    private @Nullable UserOperation operation;

    /** Whether the user operation computes a result, as an order check needs. A witness only notes the counts. */
    private boolean composing;

    private long countsHash;

    private final RulesLoader loader;

    Inspector(
            Native mpi,
            Control control,
            CandidateCommunicators communicators,
            RulesLoader loader,
            Memory send,
            Memory receive) {
        this.loader = loader;
        this.mpi = mpi;
        this.binding = new NativeBinding(mpi);
        this.control = control;
        this.communicators = communicators;
        this.send = send;
        this.receive = receive;
    }

    /** Makes one call, and reports 1 if any rank got MPI_ERR_ARG, which tuned returns for an unknown algorithm. */
    void canary(int task, Task.Canary canary, Datatype type) {
        CandidateCommunicators.Channel channel =
                communicators.of(canary.collective(), canary.ranks(), canary.contender());
        int code = communicators.runOnce(
                channel, binding.prepare(operands(canary.collective(), channel, canary.bytes() / type.bytes()), type));
        double rejected = control.max(code == MPI_ERR_ARG ? 1 : 0, code != 0 && code != MPI_ERR_ARG ? 1 : 0);
        control.report(new Report.Result(task, 0, control.second() > 0 ? Status.ERROR : Status.OK, List.of(rejected)));
    }

    /**
     * Makes a call with han or tuned verbose, and reports the algorithm that the component names, or -1. Standard error
     * goes to a file in memory during that call.
     */
    void trace(int task, Task.Trace wanted, Datatype type) {
        CandidateCommunicators.Channel channel =
                communicators.of(wanted.collective(), wanted.ranks(), wanted.contender());
        Binding.Operation call =
                binding.prepare(operands(wanted.collective(), channel, wanted.bytes() / type.bytes()), type);
        // han makes its inner communicators in a first call, which would fill the log.
        int code = communicators.runOnce(channel, call);
        int file = mpi.call("memfd_create", Memory.of("trace").address(), 0);
        int saved = mpi.call("dup", STANDARD_ERROR);
        loader.loadForHan(channel.rules());
        mpi.call("dup2", file, STANDARD_ERROR);
        int stream = loader.trace(wanted.owner());
        code |= communicators.runOnce(channel, call);
        loader.silence(wanted.owner(), stream);
        mpi.call("dup2", saved, STANDARD_ERROR);
        byte[] printed = new byte
                [Math.max(0, mpi.call("pread", file, log.address(), log.buffer().capacity(), 0))];
        mpi.call("close", saved);
        mpi.call("close", file);
        log.buffer().get(0, printed);
        double algorithm = control.max(
                TraceText.algorithm(
                        wanted.owner(), wanted.collective(), new String(printed, StandardCharsets.ISO_8859_1)),
                Math.abs(code));
        control.report(new Report.Result(task, 0, control.second() > 0 ? Status.ERROR : Status.OK, List.of(algorithm)));
    }

    /**
     * Makes a reduction, and reports a fingerprint of the counts that each rank has reduced. Ring and a tree cut the
     * data differently, so their fingerprints differ.
     */
    void witness(int task, Task.Witness witness) {
        CandidateCommunicators.Channel channel =
                communicators.of(witness.collective(), witness.ranks(), witness.contender());
        mpi.require("MPI_Type_contiguous", witness.type().bytes(), mpi.handle("ompi_mpi_byte"), scratch.address());
        mpi.require("MPI_Type_commit", scratch.address());
        long type = scratch.buffer().getLong(0);
        composing = false;
        countsHash = 0;
        Operands operands = operands(
                witness.collective(), channel, witness.bytes() / witness.type().bytes());
        int code = communicators.runOnce(channel, binding.prepare(operands, type, operation(witness.commutative())));
        long fingerprint = control.sum(mix(countsHash * (2L * control.world().rank() + 1)) >>> 20) & FINGERPRINT_MASK;
        Status status = control.max(Math.abs(code)) == 0 ? Status.OK : Status.ERROR;
        control.report(new Report.Result(task, 0, status, List.of((double) fingerprint)));
    }

    /** Reduces with an operation that does not commute, and reports whether the result is that of rank order. */
    void order(int task, Task.OrderCheck check) {
        CandidateCommunicators.Channel channel = communicators.of(check.collective(), check.ranks(), check.contender());
        Operands operands = operands(check.collective(), channel, check.bytes() / Integer.BYTES);
        fill(
                send,
                check.collective().sendBytes(check.ranks(), operands.count()),
                UserOperation.map(control.world().rank(), 0));
        fill(receive, operands.count(), 0);
        composing = true;
        int code =
                communicators.runOnce(channel, binding.prepare(operands, mpi.handle("ompi_mpi_int"), operation(false)));
        double verdict = control.max(code != 0 ? 2 : channel.communicator().member() && !inOrder(operands) ? 1 : 0);
        control.report(new Report.Result(
                task, 0, verdict == 0 ? Status.OK : verdict == 1 ? Status.WRONG : Status.ERROR, List.of()));
    }

    private boolean inOrder(Operands operands) {
        int contributors = Payload.contributors(operands);
        int expected = UserOperation.map(0, 0);
        for (int rank = 1; rank < contributors; rank++) {
            expected = UserOperation.compose(expected, UserOperation.map(rank, 0));
        }
        IntBuffer result = receive.buffer().asIntBuffer();
        for (int done = 0; contributors > 0 && done < operands.count(); done += SLICE) {
            int length = Math.min(SLICE, operands.count() - done);
            result.get(done, later, 0, length);
            for (int i = 0; i < length; i++) {
                if (later[i] != expected) {
                    return false;
                }
            }
        }
        return true;
    }

    private Operands operands(Collective collective, CandidateCommunicators.Channel channel, long count) {
        return new Operands(collective, channel.communicator(), send, receive, (int) count, false);
    }

    private void fill(Memory memory, long count, int value) {
        Arrays.fill(earlier, value);
        for (int done = 0; done < count; done += SLICE) {
            memory.buffer().asIntBuffer().put(done, earlier, 0, (int) Math.min(SLICE, count - done));
        }
    }

    private static long mix(long value) {
        long mixed = (value ^ (value >>> 31)) * 0x9e3779b97f4a7c15L;
        return mixed ^ (mixed >>> 29);
    }

    private long operation(boolean commutative) {
        if (operation == null) {
            operation = new UserOperation(mpi, this::reduce);
        }
        return operation.handle(commutative);
    }

    /**
     * The user operation that MPI calls. It adds a hash of each call's count to {@code countsHash}; a sum does not
     * depend on the order of the calls, which can vary. In an order check it also composes the values.
     */
    private void reduce(long in, long inOut, int count) {
        countsHash += mix(count + 1L);
        for (int done = 0; composing && done < count; done += SLICE) {
            int length = Math.min(SLICE, count - done);
            long offset = (long) done * Integer.BYTES;
            IntBuffer target = Memory.at(inOut + offset, (long) length * Integer.BYTES)
                    .buffer()
                    .asIntBuffer();
            Memory.at(in + offset, (long) length * Integer.BYTES)
                    .buffer()
                    .asIntBuffer()
                    .get(0, earlier, 0, length);
            target.get(0, later, 0, length);
            for (int i = 0; i < length; i++) {
                later[i] = UserOperation.compose(earlier[i], later[i]);
            }
            target.put(0, later, 0, length);
        }
    }
}
