package dev.connpool.core.internal.client;

import dev.connpool.core.internal.util.FactoryDefaults;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** How a method of a client's interface uses the pool, judged by its declaration. */
enum CallKind {
    /** Is done with the connection when it returns. */
    VALUE,
    /** Leaves the lease to its result, if that needs it. */
    LASTING,
    /** Returns a stage, and borrows without waiting. */
    ASYNC,
    /** The {@code close()} of {@link AutoCloseable}, which must not reach a pooled connection. */
    IGNORED,
    /** May close the connection, which therefore cannot be lent again. */
    FINAL,
    /** Goes on using the connection after it has returned, in a way that cannot be followed. */
    UNSUPPORTED;

    private static final Set<String> REACTIVE_TYPES = Set.of(
            "java.util.concurrent.Flow$Publisher", "org.reactivestreams.Publisher", "kotlinx.coroutines.flow.Flow");

    /** A method that takes one of these answers through it, after it has returned. */
    private static final Set<String> CALLBACK_TYPES = Set.of(
            "kotlin.coroutines.Continuation",
            "java.nio.channels.CompletionHandler",
            "java.util.concurrent.Flow$Subscriber",
            "org.reactivestreams.Subscriber",
            "org.apache.thrift.async.AsyncMethodCallback",
            "io.grpc.stub.StreamObserver");

    static CallKind of(Class<?> client, Method method) {
        Class<?> result = method.getReturnType();
        boolean closes = method.getParameterCount() == 0 && FactoryDefaults.CLOSING_METHODS.contains(method.getName());
        if (closes && method.getName().equals("close") && AutoCloseable.class.isAssignableFrom(client)) {
            return IGNORED;
        }
        if (Arrays.stream(method.getParameterTypes()).anyMatch(parameter -> isOneOf(CALLBACK_TYPES, parameter))
                || isOneOf(REACTIVE_TYPES, result)
                || ResultGuards.cannotFollow(method.getGenericReturnType())) {
            return UNSUPPORTED;
        }
        if (closes) {
            return FINAL;
        }
        if (ResultGuards.isPlainStage(result) && !ResultGuards.deliversGuarded(method.getGenericReturnType())) {
            return ASYNC;
        }
        return ResultGuards.mayKeepLease(method.getGenericReturnType()) ? LASTING : VALUE;
    }

    private static boolean isOneOf(Set<String> names, @Nullable Class<?> type) {
        return type != null
                && (names.contains(type.getName())
                        || isOneOf(names, type.getSuperclass())
                        || Arrays.stream(type.getInterfaces()).anyMatch(parent -> isOneOf(names, parent)));
    }
}
