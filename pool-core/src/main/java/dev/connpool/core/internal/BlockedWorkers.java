package dev.connpool.core.internal;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a worker waits for the very thread that waits for it. That happens when a pool is created or used in a
 * static initialiser, or under a container's lock, and its factory needs that class or that lock.
 */
final class BlockedWorkers {
    /** A thread that waits for an open first looks after this long, and then after twice as long each time. */
    static final long FIRST_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private BlockedWorkers() {}

    @SuppressWarnings("deprecation") // threadId() needs Java 19
    static boolean waitsForThisThread(@Nullable Thread worker) {
        if (worker == null) {
            return false;
        }
        Thread.State state = worker.getState();
        if (state == Thread.State.RUNNABLE) {
            // The JVM does not report a wait for a class, so rule out the other thing that a worker does for long.
            return isInitialisingAClass() && !isInSystemCall(worker);
        }
        try {
            ThreadInfo info = ManagementFactory.getThreadMXBean().getThreadInfo(worker.getId());
            return info != null
                    && info.getLockOwnerId() == Thread.currentThread().getId();
        } catch (RuntimeException | LinkageError unsupported) {
            // As in a native image. The wait then ends at its timeout.
            return false;
        }
    }

    private static boolean isInitialisingAClass() {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(frame -> frame.getMethodName().equals("<clinit>")));
    }

    private static boolean isInSystemCall(Thread worker) {
        return Stream.of(worker.getStackTrace())
                .limit(1)
                .anyMatch(top -> top.isNativeMethod()
                        && !top.getClassName().startsWith("java.lang.")
                        && !top.getClassName().startsWith("jdk.internal."));
    }
}
