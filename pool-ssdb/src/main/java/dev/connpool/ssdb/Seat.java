package dev.connpool.ssdb;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One caller's place in a group that shares a connection. A write is sent only by whoever claims its seat, the leader
 * or the caller, so it is never sent twice.
 */
final class Seat {
    static final List<byte[]> NO_ANSWER = List.of();

    final Request request;

    /** Why the leader has no answer, set before it answers with {@link #NO_ANSWER}. */
    @Nullable
    Throwable failure;

    private final AtomicBoolean claimed = new AtomicBoolean();
    private final CompletableFuture<List<byte[]>> reply = new CompletableFuture<>();

    Seat(Request request) {
        this.request = request;
    }

    /** True for exactly one caller. */
    boolean claim() {
        return claimed.compareAndSet(false, true);
    }

    boolean isClaimed() {
        return claimed.get();
    }

    /** The first answer stands. */
    void answer(List<byte[]> blocks) {
        reply.complete(blocks);
    }

    /** Gives up after {@code patience} or an interrupt, whose flag it keeps. */
    List<byte[]> await(Duration patience) {
        try {
            return reply.get(patience.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return NO_ANSWER;
        } catch (ExecutionException | TimeoutException e) {
            return NO_ANSWER;
        }
    }

    /** Waits until the leader is done, even if interrupted, since the leader may still be reading the request. */
    List<byte[]> awaitLeader() {
        return reply.join();
    }
}
