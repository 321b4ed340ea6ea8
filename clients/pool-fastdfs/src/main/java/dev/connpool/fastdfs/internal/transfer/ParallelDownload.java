package dev.connpool.fastdfs.internal.transfer;

import dev.connpool.core.CallObserver;
import dev.connpool.core.Scheduler;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.ProgressListener;
import dev.connpool.fastdfs.internal.protocol.Connections;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.FileNames;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.protocol.Verifier;
import dev.connpool.fastdfs.internal.routing.Route;
import dev.connpool.fastdfs.internal.routing.Router;
import dev.connpool.fastdfs.internal.transfer.RangeScheduler.Range;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * Fetches a whole ordinary file in ranges from several replicas at once. Workers fetch and write; the calling thread assigns
 * the ranges and reports progress.
 *
 * <p>It succeeds only if the ranges together match the size and CRC in the file's name. It does not explain a failure: a
 * {@link Download} then starts over, which can tell a missing file from a corrupt copy or a name that misleads.
 */
final class ParallelDownload {
    /** A smaller share does not repay its thread and its request. */
    private static final long LEAST_SHARE = 4 << 20;

    static final long LEAST_SIZE = 2 * LEAST_SHARE;

    private static final int MOST_REPLICAS = 8;
    private static final long REVIEW_INTERVAL = TimeUnit.MILLISECONDS.toNanos(25);

    private final Router router;
    private final Connections connections;
    private final Scheduler scheduler;
    private final OperationContext call;
    private final FileId id;
    private final long size;
    private final ProgressListener progress;
    private final FileChannel file;

    /** Guards the fields below. */
    private final ReentrantLock lock = new ReentrantLock();

    private final Condition changed = lock.newCondition();
    private final RangeScheduler<Route> ranges;
    private final Map<Range<Route>, CRC32> crcs = new HashMap<>();

    /** A worker writes to the file only while it is in here. */
    private final Map<Range<Route>, FastDfsConnection> reads = new HashMap<>();

    private long chunks;
    private boolean stopped;
    private @Nullable IOException writeFailure;

    ParallelDownload(
            Router router,
            Connections connections,
            OperationContext call,
            FileId id,
            List<Route> replicas,
            ProgressListener progress,
            FileChannel file) {
        this.router = router;
        this.connections = connections;
        this.scheduler = connections.scheduler;
        this.call = call;
        this.id = id;
        this.size = FileNames.size(id);
        this.progress = progress;
        this.file = file;
        this.ranges = new RangeScheduler<>(size, replicas);
    }

    /** How many replicas a file of this size can keep busy. */
    static int mostReplicas(long size) {
        return (int) Math.min(MOST_REPLICAS, size / LEAST_SHARE);
    }

    /** How many reads from sockets it took, once {@link #run} has returned. */
    long chunks() {
        return chunks;
    }

    /**
     * Whether the file now holds the whole content. Either way, nothing writes to it any more.
     *
     * @throws IOException if the file cannot be written
     */
    boolean run() throws IOException {
        try {
            for (long received = awaitProgress(0); received >= 0; received = awaitProgress(received)) {
                // As in any download, the last bytes count only once the CRC matches.
                if (received < size) {
                    progress.progress(received, size);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw call.interrupted(e);
        } finally {
            stop();
        }
        if (writeFailure != null) {
            throw writeFailure;
        }
        if (ranges.received() != size || crc() != FileNames.crc(id)) {
            return false;
        }
        progress.progress(size, size);
        return true;
    }

    /** Keeps the replicas at work until more than these bytes have arrived. Returns how many, or -1 if no more will. */
    private long awaitProgress(long known) throws InterruptedException {
        lock.lockInterruptibly();
        try {
            while (!stopped && ranges.isRunning()) {
                assignRanges();
                if (ranges.received() > known) {
                    return ranges.received();
                }
                changed.awaitNanos(REVIEW_INTERVAL);
            }
            return -1;
        } finally {
            lock.unlock();
        }
    }

    private void assignRanges() {
        for (Range<Route> range : ranges.assign(scheduler.nanoTime())) {
            CRC32 crc = new CRC32();
            crcs.put(range, crc);
            call.goesTo(range.server().address());
            scheduler.execute(() -> work(range, crc));
        }
        reads.forEach((range, read) -> {
            if (range.isStalled()) {
                connections.eject(read.address());
                read.close();
            }
        });
    }

    /** A worker that is still borrowing finds the download stopped, and so need not be waited for. */
    private void stop() {
        lock.lock();
        try {
            stopped = true;
            reads.forEach((range, read) -> {
                if (range.remaining() > 0 || range.isStalled()) {
                    read.close();
                }
            });
            while (!reads.isEmpty()) {
                changed.awaitUninterruptibly();
            }
        } finally {
            lock.unlock();
        }
    }

    private int crc() {
        int whole = 0;
        for (Range<Route> range : ranges.ranges()) {
            int part = (int) Objects.requireNonNull(crcs.get(range)).getValue();
            whole = Crc32s.concat(whole, part, range.position() - range.start());
        }
        return whole;
    }

    private void work(Range<Route> range, CRC32 crc) {
        // The call's own context belongs to the calling thread.
        OperationContext own = new OperationContext(call.operation(), id, CallObserver.Call.NONE);
        try {
            router.only(own, range.server(), false).ask(connection -> fetch(range, connection, crc));
        } catch (UncheckedIOException e) {
            locked(() -> {
                writeFailure = e.getCause();
                stopped = true;
            });
        } catch (IOException e) {
            if (e instanceof Verifier.Mismatch || ErrorStatusException.is(e, ErrorStatusException.INVALID)) {
                // The size in the name is in doubt. After any other failure, another replica takes the range.
                locked(() -> stopped = true);
            }
        } finally {
            locked(() -> ranges.ended(range, scheduler.nanoTime()));
        }
    }

    /** Fetches the rest of the range on one connection. */
    private boolean fetch(Range<Route> range, FastDfsConnection connection, CRC32 crc) throws IOException {
        try {
            long length = register(range, connection);
            if (length > 0) {
                transfer(range, connection, length, crc);
            }
            return true;
        } finally {
            // Under the lock, so that the connection is never closed once it is back in its pool.
            locked(() -> reads.remove(range));
        }
    }

    /** Returns how many bytes are still to be fetched. */
    private long register(Range<Route> range, FastDfsConnection connection) {
        lock.lock();
        try {
            if (stopped || range.remaining() == 0) {
                return 0;
            }
            reads.put(range, connection);
            return range.remaining();
        } finally {
            lock.unlock();
        }
    }

    private void transfer(Range<Route> range, FastDfsConnection connection, long length, CRC32 crc) throws IOException {
        long position = range.position();
        // Asking for "the rest" shows a copy that is longer than it should be.
        long announced =
                connection.useShortTimeout().storage().download(id, position, position + length == size ? 0 : length);
        if (announced != length) {
            throw Verifier.Mismatch.ofSize(position + announced, size);
        }
        for (boolean wantsMore = true; wantsMore; ) {
            ByteBuffer chunk = connection.chunk();
            lock.lock();
            try {
                chunk.limit(chunk.position() + ranges.received(range, chunk.remaining(), scheduler.nanoTime()));
                chunks++;
                wantsMore = range.remaining() > 0;
                if (progress != ProgressListener.NONE) {
                    changed.signal();
                }
            } finally {
                lock.unlock();
            }
            crc.update(chunk.duplicate());
            try {
                while (chunk.hasRemaining()) {
                    position += file.write(chunk, position);
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private void locked(Runnable change) {
        lock.lock();
        try {
            change.run();
            changed.signal();
        } finally {
            lock.unlock();
        }
    }
}
