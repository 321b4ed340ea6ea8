package dev.connpool.test;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The two threads that move the bytes of all connections of a {@link FaultProxy}: one waits for sockets, and one for the
 * time at which bytes are due. Threads for each connection would cost more CPU than the client under test.
 */
final class RelayThreads {
    /** Linux lets a timed wait end this much too late. */
    private static final long TIMER_SLACK_NANOS = 50_000;

    private final Selector selector;
    private final Thread selecting = LoopbackServer.daemon("fault-proxy-relay", this::select);
    private final ScheduledExecutorService timer =
            new ScheduledThreadPoolExecutor(1, task -> LoopbackServer.daemon("fault-proxy-timer", task));
    private final Queue<CompletableFuture<Void>> awaitingClose = new ConcurrentLinkedQueue<>();
    private final ByteBuffer buffer = ByteBuffer.allocateDirect(Relay.CHUNK_BYTES);
    private volatile boolean stopped;

    /** What is attached to a socket's key. */
    interface Handler {
        /** The socket is ready. The buffer is free for reading it. */
        void onReady(SelectionKey key, ByteBuffer buffer);
    }

    RelayThreads() {
        try {
            selector = Selector.open();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        selecting.start();
    }

    /** Registers the socket, with no interest yet. */
    SelectionKey register(SocketChannel channel) throws IOException {
        return channel.configureBlocking(false).register(selector, 0);
    }

    /** Runs the task at about this time, which may be a little early. */
    void runAt(long time, Runnable task) {
        long delay = time - System.nanoTime();
        long corrected = delay > TIMER_SLACK_NANOS ? delay - TIMER_SLACK_NANOS : delay;
        var unused = timer.schedule(task, corrected, TimeUnit.NANOSECONDS);
    }

    /** A registered socket is really closed only by the next selection. This waits for that. */
    void completeCloses() {
        CompletableFuture<Void> closed = new CompletableFuture<>();
        awaitingClose.add(closed);
        selector.wakeup();
        closed.join();
    }

    /** Ends the threads, once every relay has ended. */
    void stop() {
        stopped = true;
        selector.wakeup();
        LoopbackServer.join(selecting);
        timer.shutdownNow();
    }

    private void select() {
        try (selector) {
            while (!stopped) {
                selector.select(this::dispatch);
                for (var closed = awaitingClose.poll(); closed != null; closed = awaitingClose.poll()) {
                    selector.selectNow(this::dispatch);
                    closed.complete(null);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void dispatch(SelectionKey key) {
        ((Handler) key.attachment()).onReady(key, buffer);
    }
}
