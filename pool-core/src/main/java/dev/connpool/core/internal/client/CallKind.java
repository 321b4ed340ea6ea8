package dev.connpool.core.internal.client;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** How a method of a client's interface uses the pool, judged by its declaration. */
enum CallKind {
    /** Borrows, calls, and leaves the lease to the result if that needs it. */
    BLOCKING,
    /** Returns a stage, and borrows without waiting. */
    ASYNC,
    /** The {@code close()} of {@link AutoCloseable}, which must not reach a pooled connection. */
    IGNORED,
    /** May close the connection, which therefore cannot be lent again. */
    FINAL,
    /** Goes on using the connection after it has returned, in a way that cannot be followed. */
    UNSUPPORTED;

    private static final Set<String> CLOSING_NAMES = Set.of("close", "disconnect", "shutdown", "destroy", "dispose");

    static CallKind of(Class<?> client, Method method) {
        Class<?> result = method.getReturnType();
        if (method.getParameterCount() == 0 && CLOSING_NAMES.contains(method.getName())) {
            if (method.getName().equals("close") && AutoCloseable.class.isAssignableFrom(client)) {
                return IGNORED;
            }
            if (!isDeferred(result)) {
                return FINAL;
            }
        }
        if (result == CompletionStage.class || result == CompletableFuture.class) {
            return ASYNC;
        }
        boolean suspends = Arrays.stream(method.getParameterTypes())
                .anyMatch(parameter -> parameter.getName().equals("kotlin.coroutines.Continuation"));
        return suspends || isDeferred(result) || ResultGuards.cannotGuard(result) ? UNSUPPORTED : BLOCKING;
    }

    private static boolean isDeferred(@Nullable Class<?> type) {
        return type != null
                && (type == Future.class
                        || type == CompletionStage.class
                        || type == Flow.Publisher.class
                        || type.getName().equals("org.reactivestreams.Publisher")
                        || type.getName().equals("kotlinx.coroutines.flow.Flow")
                        || isDeferred(type.getSuperclass())
                        || Arrays.stream(type.getInterfaces()).anyMatch(CallKind::isDeferred));
    }
}
