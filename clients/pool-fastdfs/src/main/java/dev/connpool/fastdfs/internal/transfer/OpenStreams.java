package dev.connpool.fastdfs.internal.transfer;

import dev.connpool.core.Scheduler;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.internal.protocol.Names;
import java.io.IOException;
import java.io.InputStream;
import java.lang.System.Logger.Level;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Closes the download streams that the application dropped unclosed, once they are collected. It polls on the shared
 * timer while a stream is open, since a {@link java.lang.ref.Cleaner} would keep a thread after the client is closed.
 */
public final class OpenStreams {
    private static final System.Logger LOG = System.getLogger(FastDfsClient.class.getName());
    private static final long POLL_PERIOD = TimeUnit.MILLISECONDS.toNanos(250);

    private static final InputStream NOT_YET_OPEN = InputStream.nullInputStream();

    private final String client;
    private final Scheduler scheduler;
    private final ReferenceQueue<InputStream> collected = new ReferenceQueue<>();
    private final Set<Entry> entries = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean polling = new AtomicBoolean();

    /** Recording a stack is slow, so only the streams between a leak and a report with a stack do. */
    private volatile boolean recordsStacks;

    public OpenStreams(String client, Scheduler scheduler) {
        this.client = client;
        this.scheduler = scheduler;
    }

    /** Opens a stream, which must run the task that it is given when it ends, fails or is closed. */
    public InputStream track(FileId id, Function<Runnable, InputStream> opener) {
        Handle handle = new Handle();
        Entry entry = new Entry(handle, id);
        entries.add(entry);
        try {
            entry.stream = opener.apply(() -> entries.remove(entry));
        } catch (Throwable e) {
            entries.remove(entry);
            throw e;
        }
        handle.stream = entry.stream;
        schedulePoll();
        return handle;
    }

    private void schedulePoll() {
        if (!entries.isEmpty() && polling.compareAndSet(false, true)) {
            scheduler.schedule(this::poll, POLL_PERIOD);
        }
    }

    private void poll() {
        polling.set(false);
        schedulePoll();
        while (collected.poll() instanceof Entry entry) {
            if (entries.remove(entry)) {
                scheduler.execute(entry::closeAndReport);
            }
        }
    }

    private final class Entry extends PhantomReference<InputStream> {
        private final FileId id;
        private final @Nullable Throwable openedAt = recordsStacks ? new Throwable("The stream was opened here") : null;
        private volatile InputStream stream = NOT_YET_OPEN;

        Entry(Handle handle, FileId id) {
            super(handle, collected);
            this.id = id;
        }

        void closeAndReport() {
            if (stream instanceof DownloadStream dropped) {
                dropped.closeAsLeaked();
            }
            recordsStacks = openedAt == null;
            String hint = openedAt == null ? ". If it happens again, the report will show where it was opened" : "";
            LOG.log(
                    Level.WARNING,
                    "The FastDFS client " + Names.quote(client) + " has a leak: a stream of " + id
                            + " was dropped unclosed, and held a connection until it was garbage collected" + hint,
                    openedAt);
        }
    }

    /** What the application holds. Nothing in the client refers to it. */
    private static final class Handle extends InputStream {
        private InputStream stream = NOT_YET_OPEN;

        @Override
        public int read() throws IOException {
            try {
                return stream.read();
            } finally {
                Reference.reachabilityFence(this);
            }
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            try {
                return stream.read(bytes, offset, length);
            } finally {
                Reference.reachabilityFence(this);
            }
        }

        @Override
        public int available() throws IOException {
            return stream.available();
        }

        @Override
        public void close() throws IOException {
            try {
                stream.close();
            } finally {
                Reference.reachabilityFence(this);
            }
        }
    }
}
