package dev.connpool.core;

import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The calls of one kind (opens, checks or closes) that are running on workers. Each ends for the pool exactly once: with
 * a result, with a failure, or by being abandoned. Every method needs the pool's lock, and the handlers run under it.
 */
final class FactoryCalls<T> {
    private final Set<Call> running = new LinkedHashSet<>();
    private final AtomicInteger stuck = new AtomicInteger();
    private final PoolLock lock;
    private final Scheduler clock;
    private final Runnable afterEach;

    FactoryCalls(PoolLock lock, Scheduler clock, Runnable afterEach) {
        this.lock = lock;
        this.clock = clock;
        this.afterEach = afterEach;
    }

    /**
     * @param ticket the last borrower to have arrived, whom this call may serve
     * @param onLate takes a result that comes after the call was abandoned
     */
    Call start(long ticket, Callable<T> body, Consumer<T> onResult, Consumer<Throwable> onFailure, Consumer<T> onLate) {
        Call call = new Call(clock.nanoTime(), ticket, onFailure);
        running.add(call);
        lock.onWorker(() -> {
            T result;
            try {
                result = call.runInterruptibly(body);
            } catch (Throwable failure) {
                end(call, () -> onFailure.accept(failure), () -> {});
                return;
            }
            end(call, () -> onResult.accept(result), () -> onLate.accept(result));
        });
        return call;
    }

    private void end(Call call, Runnable inTime, Runnable late) {
        lock.run(() -> {
            if (running.remove(call)) {
                inTime.run();
            } else {
                stuck.decrementAndGet();
                late.run();
            }
            afterEach.run();
        });
    }

    /** Interrupts the chosen calls and fails them, without waiting for their threads. */
    void abandon(Predicate<Call> which, String why) {
        for (Call call : List.copyOf(running)) {
            if (which.test(call)) {
                running.remove(call);
                stuck.incrementAndGet();
                lock.onWorker(call::interrupt);
                call.onFailure.accept(new TimeoutException(why));
            }
        }
    }

    int size() {
        return running.size();
    }

    Collection<Call> running() {
        return Collections.unmodifiableSet(running);
    }

    /** Abandoned calls that still occupy a thread. Needs no lock. */
    int stuck() {
        return stuck.get();
    }

    static final class Call {
        final long startedAt;
        final long ticket;
        /** Whatever it brings will not be kept. */
        boolean outdated;

        private final Consumer<Throwable> onFailure;
        private @Nullable Thread runner;

        private Call(long startedAt, long ticket, Consumer<Throwable> onFailure) {
            this.startedAt = startedAt;
            this.ticket = ticket;
            this.onFailure = onFailure;
        }

        private <T> T runInterruptibly(Callable<T> body) throws Exception {
            setRunner(Thread.currentThread());
            try {
                return body.call();
            } finally {
                setRunner(null);
                Thread.interrupted(); // The interrupt was meant for the factory, not for what follows.
            }
        }

        private synchronized void setRunner(@Nullable Thread thread) {
            runner = thread;
        }

        private synchronized void interrupt() {
            if (runner != null) {
                runner.interrupt();
            }
        }
    }
}
