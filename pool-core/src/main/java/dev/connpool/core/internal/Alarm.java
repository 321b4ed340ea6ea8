package dev.connpool.core.internal;

import dev.connpool.core.Scheduler;
import org.jspecify.annotations.Nullable;

/** A timer that is only ever moved earlier, until it is cleared. Guarded by the pool's lock. */
final class Alarm {
    private final Scheduler scheduler;
    private final Runnable task;
    private Scheduler.@Nullable Timer timer;
    private long dueAt;

    /** The task must begin by clearing the alarm. */
    Alarm(Scheduler scheduler, Runnable task) {
        this.scheduler = scheduler;
        this.task = task;
    }

    void ringNoLaterThan(long time, long now) {
        if (timer == null || time - dueAt < 0) {
            Scheduler.Timer earlier = scheduler.schedule(task, Math.max(0, time - now));
            clear();
            timer = earlier;
            dueAt = time;
        }
    }

    void clear() {
        if (timer != null) {
            timer.cancel();
            timer = null;
        }
    }
}
