package dev.connpool.sample;

import dev.connpool.core.PoolException;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.stereotype.Component;

/**
 * A burst of slow downloads that outnumber the connections, so that waiters build up and drain. Readers join one by
 * one, stay for a while and leave one by one. There is one run at a time, and it removes the file that it reads.
 */
@Component
final class LoadRun implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(LoadRun.class);

    /** Enough to leave waiters even when three replicas share the reads. */
    private static final int READERS_PER_CONNECTION = 4;

    private static final int MAX_READERS = 256;
    private static final int FILE_BYTES = 16 * 1024;
    private static final Duration LONGEST_RAMP = Duration.ofSeconds(3);
    private static final Duration HOLD = Duration.ofMillis(50);

    private final FastDfsClient fastDfs;
    private final Duration length;
    private final Executor threads = new SimpleAsyncTaskExecutor("load-");
    private final AtomicLong downloads = new AtomicLong();
    private final AtomicLong failures = new AtomicLong();
    private volatile CountDownLatch stopped = new CountDownLatch(1);
    private volatile CompletableFuture<?> current = CompletableFuture.completedFuture(true);

    /** The present run, or else the last one. */
    record Progress(boolean running, long downloads, long failures) {}

    LoadRun(FastDfsClient fastDfs, SampleProperties properties) {
        this.fastDfs = fastDfs;
        this.length = properties.loadDuration();
    }

    /** Starts a run, unless one is going on. */
    synchronized boolean start() {
        if (!current.isDone()) {
            return false;
        }
        FileId file = fastDfs.upload(new byte[FILE_BYTES], "load");
        stopped = new CountDownLatch(1);
        downloads.set(0);
        failures.set(0);
        int count = Math.min(
                MAX_READERS, READERS_PER_CONNECTION * fastDfs.settings().maxActive());
        long ramp = Math.min(LONGEST_RAMP.toNanos(), length.toNanos() / 2);
        long start = System.nanoTime();
        CompletableFuture<?>[] readers = IntStream.range(0, count)
                .mapToObj(i -> ramp * i / count)
                .map(offset -> CompletableFuture.runAsync(
                        () -> read(file, start + offset, start + length.toNanos() - offset), threads))
                .toArray(CompletableFuture<?>[]::new);
        current = CompletableFuture.allOf(readers).whenComplete((done, failure) -> remove(file));
        return true;
    }

    Progress progress() {
        return new Progress(!current.isDone(), downloads.get(), failures.get());
    }

    /** Ends the present run early. At shutdown, the client is still open then. */
    @Override
    public synchronized void close() {
        stopped.countDown();
        current.join();
    }

    private void read(FileId file, long from, long until) {
        boolean open = pause(from - System.nanoTime());
        while (open && until - System.nanoTime() > 0) {
            try (InputStream content = fastDfs.open(file)) {
                // An unread stream holds its connection, as a download to a slow client does.
                open = pause(HOLD.toNanos());
                content.transferTo(OutputStream.nullOutputStream());
                downloads.incrementAndGet();
            } catch (IOException | FastDfsException | PoolException e) {
                failures.incrementAndGet();
                open = pause(HOLD.toNanos());
            }
        }
    }

    /** Waits, and tells whether to go on. */
    private boolean pause(long nanos) {
        try {
            return !stopped.await(nanos, TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    private void remove(FileId file) {
        try {
            fastDfs.delete(file);
        } catch (FastDfsException | PoolException e) {
            LOG.warn("The load run left its file {} behind: {}", file, e.getMessage());
        }
    }
}
