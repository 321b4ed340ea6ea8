package dev.connpool.core.internal.client;

import dev.connpool.core.internal.util.Causes;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.stream.BaseStream;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Stands in front of a result that is declared as an interface: a stream, an iterator, or anything closeable. */
final class InterfaceGuard implements InvocationHandler {
    /** The stream operations after which the source may not have been read to its end. */
    private static final Set<String> SHORT_CIRCUITING =
            Set.of("limit", "takeWhile", "gather", "findFirst", "findAny", "anyMatch", "allMatch", "noneMatch");

    /** The methods whose {@code false} means the end of a sequence. */
    private static final Set<String> ASKS_FOR_MORE = Set.of("hasNext", "hasMoreElements", "tryAdvance");

    private final Object target;
    private final ResultLease lease;
    private final boolean isSequence;

    /** Whether the end of this target is not the end of the stream that it came from. */
    private final boolean shortCircuited;

    private InterfaceGuard(Class<?> type, Object target, ResultLease lease, boolean shortCircuited) {
        this.target = target;
        this.lease = lease;
        this.isSequence = ResultGuards.isSequence(type);
        this.shortCircuited = shortCircuited;
    }

    static Object of(Class<?> type, Object result, ResultLease lease) {
        return proxy(type, type.getPackageName().equals("java.util.stream") ? unsized(result) : result, lease, false);
    }

    private static Object proxy(Class<?> type, Object target, ResultLease lease, boolean shortCircuited) {
        InterfaceGuard guard = new InterfaceGuard(type, target, lease, shortCircuited);
        return InterfaceShape.of(type).newProxy(guard);
    }

    /** A stream that knows its size answers {@code count()} without reading anything. A filter hides the size. */
    private static Object unsized(Object stream) {
        if (stream instanceof IntStream ints) {
            return ints.filter(any -> true);
        } else if (stream instanceof LongStream longs) {
            return longs.filter(any -> true);
        } else if (stream instanceof DoubleStream doubles) {
            return doubles.filter(any -> true);
        }
        return stream instanceof Stream<?> objects ? objects.filter(any -> true) : stream;
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments) throws Throwable {
        if (method.getDeclaringClass() == Object.class) {
            return Invocations.answerByIdentity(proxy, method, arguments, () -> "a pooled client's result");
        }
        if (method.getName().equals("close") && arguments == null) {
            close();
            return null;
        }
        if (target instanceof BaseStream && !method.getName().equals("isParallel")) {
            return onStream(method, arguments);
        }
        if (isSequence) {
            return onSequence(proxy, method, arguments);
        }
        if (lease.hasEnded() && InterfaceShape.isState(method)) {
            return method.getName().equals("isClosed");
        }
        Object result = call(method, arguments);
        return result == target && method.getReturnType().isInstance(proxy) ? proxy : result;
    }

    private void close() throws Exception {
        lease.end(!isSequence && !(target instanceof BaseStream));
    }

    private @Nullable Object onStream(Method method, Object @Nullable [] arguments) throws Throwable {
        boolean cutShort = shortCircuited || SHORT_CIRCUITING.contains(method.getName());
        Object result = callOrEnd(method, arguments);
        Class<?> declared = method.getReturnType();
        if (result != null && (BaseStream.class.isAssignableFrom(declared) || ResultGuards.isSequence(declared))) {
            // Methods such as sequential() are declared to return a BaseStream, and their callers cast it.
            return proxy(
                    declared == BaseStream.class ? ResultGuards.streamTypeOf(result) : declared,
                    result,
                    lease,
                    cutShort);
        }
        lease.end(!cutShort); // A terminal operation.
        return result;
    }

    private @Nullable Object onSequence(Object proxy, Method method, Object @Nullable [] arguments) throws Throwable {
        String name = method.getName();
        boolean asksForMore = ASKS_FOR_MORE.contains(name);
        boolean readsTheRest = name.equals("forEachRemaining");
        if (name.equals("trySplit")) {
            return null; // The split-off part would read with no guard.
        }
        if (method.isDefault() && name.equals("asIterator")) {
            return InvocationHandler.invokeDefault(proxy, method);
        }
        if (lease.isExhausted()) {
            if (asksForMore || readsTheRest) {
                return asksForMore ? false : null;
            } else if (name.startsWith("next")) {
                throw new NoSuchElementException();
            }
        }
        Object result = callOrEnd(method, arguments);
        if (readsTheRest || (asksForMore && Boolean.FALSE.equals(result))) {
            lease.endExhausted(!shortCircuited);
        }
        return result;
    }

    @SuppressWarnings("NullAway") // It does not see that the type argument is nullable.
    private @Nullable Object call(Method method, Object @Nullable [] arguments) throws Throwable {
        return lease.<@Nullable Object, Exception>use(() -> Invocations.invoke(target, method, arguments));
    }

    /** Nobody need close a stream or an iterator, so a failure is their end. */
    private @Nullable Object callOrEnd(Method method, Object @Nullable [] arguments) throws Throwable {
        try {
            return call(method, arguments);
        } catch (Throwable failure) {
            try {
                lease.end(false);
            } catch (Exception closing) {
                Causes.suppress(failure, closing);
            }
            throw failure;
        }
    }
}
