package colltune.probe;

import colltune.algorithms.Datatype;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Starts MPI in a rank and makes its plain timed calls through Open MPI's Java bindings. This is the default where an
 * installation has mpi.jar; {@code --binding native} avoids it. Non-blocking collectives, checks, and calling styles
 * that change the call go straight to libmpi in any case. The bindings are called by reflection, because most
 * installations have no mpi.jar to build against.
 */
final class JavaBinding implements Binding {
    private final Class<?> mpi;

    /** Makes an {@code mpi.Intracomm} from the handle of a communicator that was created through libmpi. */
    private final Constructor<?> wrap;

    private final Method[] methods;

    JavaBinding() {
        try {
            mpi = Class.forName("mpi.MPI");
            Class<?> intracomm = Class.forName("mpi.Intracomm");
            wrap = intracomm.getDeclaredConstructor(long.class);
            wrap.setAccessible(true);
            methods = intracomm.getMethods();
        } catch (ReflectiveOperationException e) {
            throw failure(e);
        }
    }

    private record Invocation(Method method, Object target, List<Object> arguments) {}

    private static final class Prepared implements Operation {
        private final Method method;
        private final Object target;
        private final Object[] arguments;

        Prepared(Invocation invocation) {
            method = invocation.method();
            target = invocation.target();
            arguments = invocation.arguments().toArray();
        }

        @Override
        public int run() {
            try {
                method.invoke(target, arguments);
                return 0;
            } catch (InvocationTargetException _) {
                return -1; // The bindings turn an error code into an exception.
            } catch (IllegalAccessException e) {
                throw failure(e);
            }
        }
    }

    @Override
    public void start() {
        try {
            mpi.getMethod("Init", String[].class).invoke(null, (Object) new String[0]);
        } catch (ReflectiveOperationException e) {
            throw failure(e);
        }
    }

    @Override
    public Operation prepare(Operands operands, Datatype datatype) {
        try {
            Object type = mpi.getField(datatype.name()).get(null);
            Object sum = mpi.getField("SUM").get(null);
            return new Prepared(invocation(
                    operands, wrap.newInstance(operands.communicator().handle()), type, sum));
        } catch (ReflectiveOperationException e) {
            throw failure(e);
        }
    }

    private Invocation invocation(Operands o, Object comm, Object type, Object sum) throws NoSuchMethodException {
        ByteBuffer send = o.send().buffer();
        ByteBuffer receive = o.receive().buffer();
        int count = o.count();
        return switch (o.collective()) {
            case ALLGATHER -> find(comm, "allGather", send, count, type, receive, count, type);
            case ALLGATHERV ->
                find(comm, "allGatherv", send, count, type, receive, o.counts(), o.displacements(), type);
            case ALLREDUCE -> find(comm, "allReduce", send, receive, count, type, sum);
            case ALLTOALL -> find(comm, "allToAll", send, count, type, receive, count, type);
            case ALLTOALLV ->
                find(
                        comm,
                        "allToAllv",
                        send,
                        o.counts(),
                        o.displacements(),
                        type,
                        receive,
                        o.counts(),
                        o.displacements(),
                        type);
            case BARRIER -> find(comm, "barrier");
            case BCAST -> find(comm, "bcast", o.broadcast().buffer(), count, type, 0);
            case EXSCAN -> find(comm, "exScan", send, receive, count, type, sum);
            case GATHER -> find(comm, "gather", send, count, type, receive, count, type, 0);
            case REDUCE -> find(comm, "reduce", send, receive, count, type, sum, 0);
            case REDUCE_SCATTER -> find(comm, "reduceScatter", send, receive, o.counts(), type, sum);
            case REDUCE_SCATTER_BLOCK -> find(comm, "reduceScatterBlock", send, receive, count, type, sum);
            case SCAN -> find(comm, "scan", send, receive, count, type, sum);
            case SCATTER -> find(comm, "scatter", send, count, type, receive, count, type, 0);
            default -> throw new IllegalArgumentException(o.collective() + " is timed through the native binding");
        };
    }

    /** The overloads of one collective differ in their number of arguments. */
    private Invocation find(Object comm, String name, Object... arguments) throws NoSuchMethodException {
        for (Method method : methods) {
            if (method.getName().equals(name) && method.getParameterCount() == arguments.length) {
                method.setAccessible(true); // Spares each call an access check.
                return new Invocation(method, comm, List.of(arguments));
            }
        }
        throw new NoSuchMethodException(name);
    }

    @Override
    public void finish() {
        try {
            mpi.getMethod("Finalize").invoke(null);
        } catch (ReflectiveOperationException e) {
            throw failure(e);
        }
    }

    private static IllegalStateException failure(ReflectiveOperationException e) {
        return new IllegalStateException(
                "the Java bindings failed (" + (e.getCause() == null ? e : e.getCause()) + "); try --binding native",
                e);
    }
}
