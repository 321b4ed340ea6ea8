package dev.connpool.core.internal.util;

import static dev.connpool.core.internal.util.Arguments.notNull;

import dev.connpool.core.ConnectionCallback;
import dev.connpool.core.Lease;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The forms of {@code execute}, for any source of leases. */
public final class Executions {
    private Executions() {}

    public static <C, R extends @Nullable Object, E extends Exception> R execute(
            Supplier<Lease<C>> acquire, ConnectionCallback<C, R, E> callback) throws E {
        notNull(callback, "callback");
        try (Lease<C> lease = acquire.get()) {
            try {
                return callback.apply(lease.get());
            } catch (Throwable failure) {
                if (lease.isBrokenBy(failure)) {
                    lease.discard();
                }
                throw failure;
            }
        }
    }

    public static <C, R extends @Nullable Object, E extends Exception> R executeIdempotent(
            Function<Duration, Lease<C>> acquire,
            Duration maxWait,
            LongSupplier nanoTime,
            ConnectionCallback<C, R, E> callback)
            throws E {
        notNull(callback, "callback");
        long start = nanoTime.getAsLong();
        Throwable stale;
        Duration left;
        try (Lease<C> lease = acquire.apply(maxWait)) {
            try {
                return callback.apply(lease.get());
            } catch (Throwable failure) {
                if (!lease.discardIfStale(failure)) {
                    if (lease.isBrokenBy(failure)) {
                        lease.discard();
                    }
                    throw failure;
                }
                // A max-wait of zero is no deadline: it means not to wait for another borrower.
                left = maxWait.isZero() ? maxWait : maxWait.minusNanos(nanoTime.getAsLong() - start);
                if (left.isNegative() || Thread.currentThread().isInterrupted()) {
                    throw failure;
                }
                stale = failure;
            }
        }
        Duration secondWait = left;
        try {
            return execute(() -> acquire.apply(secondWait), callback);
        } catch (Throwable failure) {
            if (!failure.equals(stale)) {
                failure.addSuppressed(stale);
            }
            throw failure;
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Every outcome reaches the result.
    public static <C, R extends @Nullable Object> CompletableFuture<R> executeAsync(
            Supplier<CompletableFuture<Lease<C>>> acquire, Function<? super C, ? extends CompletionStage<R>> work) {
        notNull(work, "work");
        CompletableFuture<R> result = new CompletableFuture<>();
        CompletableFuture<Lease<C>> borrow = acquire.get();
        if (!borrow.isDone()) {
            result.whenComplete((value, failure) -> {
                if (!borrow.isDone()) {
                    borrow.cancel(false);
                }
            });
        }
        borrow.whenComplete((lease, failure) -> {
            if (failure != null) {
                result.completeExceptionally(unwrap(failure));
            } else if (result.isDone()) {
                lease.close();
            } else {
                start(work, lease, result);
            }
        });
        return result;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private static <C, R extends @Nullable Object> void start(
            Function<? super C, ? extends CompletionStage<R>> work, Lease<C> lease, CompletableFuture<R> result) {
        try {
            Objects.requireNonNull(work.apply(lease.get()), "the work returned null instead of a stage")
                    .whenComplete((value, failure) -> {
                        if (failure == null) {
                            lease.close();
                            result.complete(value);
                        } else {
                            fail(lease, unwrap(failure), result);
                        }
                    });
        } catch (Throwable failure) {
            fail(lease, failure, result);
        }
    }

    private static void fail(Lease<?> lease, Throwable failure, CompletableFuture<?> result) {
        // Cancelling a stage, or timing it out, does not stop the work behind it.
        boolean mayStillRun =
                Causes.anyMatch(failure, it -> it instanceof CancellationException || it instanceof TimeoutException);
        if (lease.isBrokenBy(failure) || mayStillRun) {
            lease.discard();
        } else {
            lease.close();
        }
        result.completeExceptionally(failure);
    }

    private static Throwable unwrap(Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }
}
