package dev.connpool.client;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One run of a command through a {@link Pipeliner}. The thread that will run it creates it. A subclass holds the command and
 * the reply, which its caller may read once {@link Pipeliner#run} has returned.
 *
 * <p>A command may be written after its caller has left. So one that can share a batch must hold no array of the caller's.
 */
public abstract class PipelinedCall {
    /** The size to give for a command that needs a connection of its own. */
    public static final long ALONE = Long.MAX_VALUE;

    final Thread caller = Thread.currentThread();
    private final boolean onVirtualThread = isVirtual(caller);
    final long bytes;
    final boolean readOnly;

    // Set before the call is queued. All times are the scheduler's.
    long startedAt;
    long maxWait;
    long timeout;

    // Changed under the queue's lock. A call is marked as sent before it ceases to be queued.
    volatile boolean queued;
    boolean sent;
    long sentAt;

    /** Whether a timer ends its wait for a fuller batch. */
    boolean filling;

    volatile boolean borrowStarted;

    /** Its place among the pool's waiters. */
    volatile @Nullable CompletableFuture<?> borrow;

    volatile @Nullable Throwable refusal;
    volatile boolean overdue;
    private volatile long progressAt;

    // Written only by the thread that has the connection.
    volatile @Nullable Throwable failure;
    volatile boolean ended;

    // Waking a thread is most of a call's cost, and would keep the worker from its next batch. So a batch
    // is a binary tree, and a caller that is about to wake passes that on to the two below it.
    private @Nullable PipelinedCall parent;
    private @Nullable PipelinedCall left;
    private @Nullable PipelinedCall right;
    private volatile boolean waiting = true;

    /**
     * @param bytes about how long it is on the wire, or {@link #ALONE}
     * @param readOnly whether it is known to change nothing, so that later commands need not wait for it
     */
    protected PipelinedCall(long bytes, boolean readOnly) {
        this.bytes = bytes;
        this.readOnly = readOnly;
    }

    /** As {@code Thread.isVirtual}, which Java 17 lacks. */
    public static boolean isVirtual(Thread thread) {
        return thread.getClass().getName().equals("java.lang.VirtualThread");
    }

    /** For the protocol: the reply is stored, and the caller may go on. An error reply is a reply too. */
    public final void complete() {
        fail(null);
    }

    /** For the protocol: ends this call alone, unless it has ended. */
    @SuppressWarnings("ReferenceEquality") // Threads are compared by identity.
    public final void fail(@Nullable Throwable cause) {
        if (!ended) {
            failure = cause;
            ended = true;
            boolean parentWillWake = parent != null && parent.ended && parent.waiting;
            if (!parentWillWake && caller != Thread.currentThread()) {
                LockSupport.unpark(caller);
            }
        }
    }

    /** For the protocol: a part of this call's reply arrived at this time, from which its timeout counts anew. */
    public final void progressed(long now) {
        progressAt = now;
    }

    /** For a protocol that cannot see such parts: this call's reply is next, and only the connection's timeout ends its wait. */
    public final void replyIsNext() {
        progressAt = sentAt + Pipeliner.NEVER;
    }

    /** When it was given to the pipeliner, by the scheduler's clock. */
    public final long startedAt() {
        return startedAt;
    }

    /** When it got its connection, by the scheduler's clock. It has none if it was refused one. */
    public final long sentAt() {
        return sentAt;
    }

    final void joinBatch(List<? extends PipelinedCall> earlier) {
        PipelinedCall above = earlier.isEmpty() ? null : earlier.get((earlier.size() - 1) / 2);
        // A virtual thread might need the very carrier to which a child is pinned.
        if (above != null && !above.onVirtualThread) {
            parent = above;
            above.right = above.left;
            above.left = this;
        }
    }

    /** It writes before it reads, as {@link #fail} does, so at least one of the two wakes each child. */
    final void stopWaiting() {
        waiting = false;
        if (ended) {
            wakeIfEnded(right);
            wakeIfEnded(left);
        }
    }

    private static void wakeIfEnded(@Nullable PipelinedCall child) {
        if (child != null && child.ended) {
            LockSupport.unpark(child.caller);
        }
    }

    /** True for the first to ask. */
    final synchronized boolean claimBorrow() {
        boolean isFirst = !borrowStarted;
        borrowStarted = true;
        return isFirst;
    }

    final void markSent(long now) {
        sent = true;
        sentAt = now;
        progressAt = now;
    }

    /** Tells the caller that its borrow has failed, if it has and the call is still waiting. */
    final void refuse(@Nullable Throwable reason) {
        if (reason != null && queued) {
            refusal = reason;
            LockSupport.unpark(caller);
        }
    }

    final void checkDeadline(long now) {
        if (!ended && !overdue && now - progressAt >= timeout) {
            overdue = true;
            LockSupport.unpark(caller);
        }
    }

    final void stopBorrowing() {
        CompletableFuture<?> started = borrow;
        if (started != null && !started.isDone()) {
            started.cancel(false);
        }
    }
}
