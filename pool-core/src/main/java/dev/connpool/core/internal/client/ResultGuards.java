package dev.connpool.core.internal.client;

import dev.connpool.core.Lease;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.io.Writer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Enumeration;
import java.util.Iterator;
import java.util.List;
import java.util.Spliterator;
import java.util.concurrent.CompletionStage;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides whether a call's result still needs its connection, and if so wraps it in something that ends the lease. */
final class ResultGuards {
    private static final List<Class<?>> IO_CLASSES =
            List.of(InputStream.class, OutputStream.class, Reader.class, Writer.class);

    /** What a method that is declared to return a type variable, and so {@code Object}, is recognized by. */
    private static final List<Class<?>> STREAM_TYPES = Stream.<Class<?>>concat(
                    IO_CLASSES.stream(),
                    Stream.of(Stream.class, IntStream.class, LongStream.class, DoubleStream.class, Iterator.class))
            .toList();

    private ResultGuards() {}

    /** Whether a result of this type would need a guard that cannot be of this type. */
    static boolean cannotGuard(Class<?> type) {
        return needsGuard(type) && !IO_CLASSES.contains(type) && (!type.isInterface() || type.isSealed());
    }

    private static boolean needsGuard(Class<?> type) {
        return AutoCloseable.class.isAssignableFrom(type) || isSequence(type);
    }

    /** Whether the type says by itself when it has been read to its end. */
    static boolean isSequence(Class<?> type) {
        return Iterator.class.isAssignableFrom(type)
                || Enumeration.class.isAssignableFrom(type)
                || Spliterator.class.isAssignableFrom(type);
    }

    /** What the caller gets. Unless this throws, the lease has ended or belongs to what is returned. */
    static @Nullable Object guard(@Nullable Object result, Class<?> declared, Lease<?> lease) {
        if (result instanceof CompletionStage<?> stage) {
            return endingWith(stage, lease);
        }
        Class<?> type = declared == Object.class ? streamTypeOf(result) : declared;
        if (result == null || !needsGuard(type)) {
            Object value = type == Iterable.class && result instanceof Iterable<?> lazy ? copyOf(lazy) : result;
            lease.close();
            return value;
        }
        ResultLease held = new ResultLease(lease, result);
        if (type.isInterface()) {
            return InterfaceGuard.of(type, result, held);
        } else if (result instanceof InputStream bytes) {
            return new IoGuards.Input(bytes, held);
        } else if (result instanceof OutputStream bytes) {
            return new IoGuards.Output(bytes, held);
        } else if (result instanceof Reader text) {
            return new IoGuards.TextInput(text, held);
        }
        return new IoGuards.TextOutput((Writer) result, held);
    }

    static Class<?> streamTypeOf(@Nullable Object result) {
        for (Class<?> type : STREAM_TYPES) {
            if (type.isInstance(result)) {
                return type;
            }
        }
        return Object.class;
    }

    private static Iterable<?> copyOf(Iterable<?> lazy) {
        if (lazy instanceof Collection) {
            return lazy;
        }
        List<Object> copy = new ArrayList<>();
        lazy.forEach(copy::add);
        return copy;
    }

    /** For a stage that the method did not declare. After a failure, nothing shows that its work has stopped. */
    private static CompletionStage<?> endingWith(CompletionStage<?> stage, Lease<?> lease) {
        return stage.whenComplete((value, failure) -> {
                    if (failure == null) {
                        lease.close();
                    } else {
                        lease.discard();
                    }
                })
                .toCompletableFuture()
                .copy(); // Cancelling the stage above would skip its action.
    }
}
