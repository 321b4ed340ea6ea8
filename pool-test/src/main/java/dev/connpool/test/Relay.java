package dev.connpool.test;

import dev.connpool.test.FaultProxy.Direction;
import dev.connpool.test.FaultProxy.Split;
import dev.connpool.test.FaultProxy.Trap;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * One connection through a {@link FaultProxy}. Each direction has a thread that stamps bytes as
 * they arrive and another that sends them when they are due, so delays overlap and do not add up.
 */
final class Relay {
    private static final int CHUNK_BYTES = 64 * 1024;
    private static final int CHUNKS_IN_FLIGHT = 64;

    /** How late a timed park wakes on Linux: 50 µs of timer slack, and the switch. */
    private static final long PARK_OVERSHOOT_NANOS = 60_000;

    private final FaultProxy proxy;
    private final Socket client;
    private final Socket server;

    /** Gets a permit when one direction has ended, and two when the whole connection must. */
    private final Semaphore ended = new Semaphore(0);

    private volatile boolean aborted;

    Relay(FaultProxy proxy, Socket client, Socket server) {
        this.proxy = proxy;
        this.client = client;
        this.server = server;
    }

    /** Relays until the connection ends or this thread is interrupted. */
    void run() throws InterruptedException {
        Lane up = new Lane(Direction.TO_SERVER, client, server);
        Lane down = new Lane(Direction.TO_CLIENT, server, client);
        List<Thread> threads = List.of(spawn(up::receive), spawn(up::send), spawn(down::receive), spawn(down::send));
        try {
            ended.acquire(2);
        } finally {
            boolean withReset = aborted;
            for (Socket socket : List.of(client, server)) {
                if (withReset) {
                    abort(socket);
                }
                LoopbackServer.closeQuietly(socket);
            }
            threads.forEach(Thread::interrupt);
            threads.forEach(LoopbackServer::join);
        }
    }

    /** Makes the socket's close a reset. */
    static void abort(Socket socket) {
        try {
            socket.setSoLinger(true, 0);
        } catch (SocketException alreadyClosed) {
            // Nothing is left to reset.
        }
    }

    private Thread spawn(Task task) {
        Thread thread = LoopbackServer.daemon("fault-proxy-relay", () -> {
            try {
                task.run();
            } catch (IOException | InterruptedException e) {
                // The peer is gone. Its last words may be in the other lane, which ends after them.
                aborted = true;
                ended.release();
            }
        });
        thread.start();
        return thread;
    }

    private void end(boolean withReset) {
        aborted = withReset;
        ended.release(2);
    }

    private static void waitUntil(long due) throws InterruptedException {
        for (long left = due - System.nanoTime(); left > 0; left = due - System.nanoTime()) {
            if (left > PARK_OVERSHOOT_NANOS) {
                LockSupport.parkNanos(left - PARK_OVERSHOOT_NANOS);
            } else {
                Thread.onSpinWait();
            }
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
        }
    }

    private interface Task {
        void run() throws IOException, InterruptedException;
    }

    /** Bytes in flight. An empty chunk is the end of the stream. */
    private static final class Chunk {
        final byte[] bytes;
        final long due;

        Chunk(byte[] bytes, long due) {
            this.bytes = bytes;
            this.due = due;
        }
    }

    private final class Lane {
        private final BlockingQueue<Chunk> inFlight = new ArrayBlockingQueue<>(CHUNKS_IN_FLIGHT);
        private final Direction direction;
        private final Socket from;
        private final Socket to;
        private volatile boolean wasReset;

        Lane(Direction direction, Socket from, Socket to) {
            this.direction = direction;
            this.from = from;
            this.to = to;
        }

        void receive() throws InterruptedException {
            byte[] buffer = new byte[CHUNK_BYTES];
            try {
                for (int count; (count = from.getInputStream().read(buffer)) > 0; ) {
                    enqueue(Arrays.copyOf(buffer, count));
                }
            } catch (IOException e) {
                // The reset travels behind the bytes that came before it.
                wasReset = true;
            }
            enqueue(new byte[0]);
        }

        private void enqueue(byte[] bytes) throws InterruptedException {
            inFlight.put(new Chunk(bytes, System.nanoTime() + proxy.delayNanos));
        }

        void send() throws IOException, InterruptedException {
            while (true) {
                Chunk chunk = inFlight.take();
                waitUntil(chunk.due);
                proxy.flowing.pass();
                if (chunk.bytes.length == 0) {
                    finish();
                    return;
                }
                if (!deliver(chunk.bytes)) {
                    return;
                }
            }
        }

        private void finish() throws IOException {
            if (wasReset) {
                end(true);
            } else {
                to.shutdownOutput();
                ended.release();
            }
        }

        /** Sends the bytes, and tells whether the connection has survived. */
        private boolean deliver(byte[] bytes) throws IOException, InterruptedException {
            Trap trap = proxy.spring(direction, bytes.length);
            int struck = trap == null ? 0 : (int) trap.bytes();
            if (trap != null) {
                write(bytes, 0, struck);
                switch (trap.fault()) {
                    case CORRUPT -> bytes[struck] = (byte) ~bytes[struck];
                    case BLACK_HOLE -> proxy.blackHole();
                    case RESET, CLOSE -> {
                        end(trap.fault() == FaultProxy.Fault.RESET);
                        return false;
                    }
                }
            }
            write(bytes, struck, bytes.length);
            return true;
        }

        private void write(byte[] bytes, int start, int end) throws IOException, InterruptedException {
            for (int at = start; at < end; ) {
                proxy.flowing.pass();
                Split split = proxy.split;
                int count = Math.min(end - at, split.bytes());
                to.getOutputStream().write(bytes, at, count);
                at += count;
                waitUntil(System.nanoTime() + split.pause().toNanos());
            }
        }
    }
}
