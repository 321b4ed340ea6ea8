package dev.connpool.test;

import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;

import dev.connpool.test.FaultProxy.Direction;
import dev.connpool.test.FaultProxy.Fault;
import dev.connpool.test.FaultProxy.Split;
import dev.connpool.test.FaultProxy.Trap;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * One connection through a {@link FaultProxy}. Bytes are stamped as they arrive and sent when they are due, so delays
 * overlap and do not add up.
 */
final class Relay {
    static final int CHUNK_BYTES = 64 << 10;

    /** A direction that holds this much stops reading. */
    private static final int BYTES_IN_FLIGHT = 4 << 20;

    private final FaultProxy proxy;
    private final RelayThreads threads;
    private final Lane up;
    private final Lane down;

    /** Gets a permit when one direction has ended, and two when the whole connection must. */
    private final Semaphore ended = new Semaphore(0);

    private volatile boolean aborted;

    Relay(FaultProxy proxy, RelayThreads threads, SocketChannel client, SocketChannel server) throws IOException {
        this.proxy = proxy;
        this.threads = threads;
        SelectionKey clientKey = threads.register(client);
        SelectionKey serverKey = threads.register(server);
        up = new Lane(Direction.TO_SERVER, clientKey, serverKey);
        down = new Lane(Direction.TO_CLIENT, serverKey, clientKey);
        clientKey.attach(handler(up, down));
        serverKey.attach(handler(down, up));
    }

    /** Relays until the connection ends or this thread is interrupted. */
    void run() throws InterruptedException {
        try {
            watch(up.from, OP_READ);
            watch(down.from, OP_READ);
            ended.acquire(2);
        } finally {
            boolean withReset = aborted;
            for (Lane lane : List.of(up, down)) {
                lane.stop();
                if (withReset) {
                    abort(channel(lane.to).socket());
                }
            }
        }
    }

    /** Drops the faults that it has taken on and that have yet to strike. */
    void disarm() {
        up.disarm();
        down.disarm();
    }

    /** Sends what a black hole has held back. */
    void resume() {
        up.resume();
        down.resume();
    }

    /** Makes the socket's close a reset. */
    static void abort(Socket socket) {
        try {
            socket.setSoLinger(true, 0);
        } catch (SocketException alreadyClosed) {
            // Nothing is left to reset.
        }
    }

    private static RelayThreads.Handler handler(Lane reading, Lane writing) {
        return (key, buffer) -> {
            try {
                if (key.isWritable()) {
                    key.interestOpsAnd(~OP_WRITE);
                    writing.send();
                }
                if (key.isReadable()) {
                    reading.receive(buffer);
                }
            } catch (CancelledKeyException closed) {
                // Whoever closed the socket also ends the relay.
            }
        };
    }

    private static void watch(SelectionKey key, int operation) {
        try {
            key.interestOpsOr(operation);
            key.selector().wakeup();
        } catch (CancelledKeyException closed) {
            // Whoever closed the socket also ends the relay.
        }
    }

    private static SocketChannel channel(SelectionKey key) {
        return (SocketChannel) key.channel();
    }

    private void end(boolean withReset) {
        aborted = withReset;
        ended.release(2);
    }

    /** Bytes in flight. An empty chunk is the end of the stream. */
    private record Chunk(ByteBuffer bytes, long due) {}

    /** One direction. Its state is guarded by its monitor. */
    private final class Lane {
        private final Direction direction;
        private final SelectionKey from;
        private final SelectionKey to;
        private final Queue<Chunk> inFlight = new ArrayDeque<>();
        private int bytesInFlight;

        /** The bytes that are due, and the fault among them, which counts from the buffer's start. */
        private final ByteBuffer out = ByteBuffer.allocate(CHUNK_BYTES).limit(0);

        private @Nullable Trap trap;
        private long pausedUntil = System.nanoTime();
        private boolean timerSet;
        private boolean wasReset;
        private boolean stopped;

        Lane(Direction direction, SelectionKey from, SelectionKey to) {
            this.direction = direction;
            this.from = from;
            this.to = to;
        }

        void receive(ByteBuffer buffer) {
            int count = -1;
            boolean reset = false;
            try {
                count = channel(from).read(buffer.clear());
            } catch (IOException e) {
                // The reset travels behind the bytes that came before it.
                reset = true;
            }
            if (count != 0) {
                enqueue(ByteBuffer.allocate(Math.max(0, count)).put(buffer.flip()), reset);
            }
        }

        private synchronized void enqueue(ByteBuffer bytes, boolean reset) {
            inFlight.add(new Chunk(bytes.flip(), System.nanoTime() + proxy.delayNanos));
            bytesInFlight += bytes.limit();
            wasReset = reset;
            if (bytes.limit() == 0 || bytesInFlight >= BYTES_IN_FLIGHT) {
                from.interestOpsAnd(~OP_READ);
            }
            if (!timerSet) {
                send();
            }
        }

        synchronized void disarm() {
            trap = null;
        }

        synchronized void resume() {
            if (!stopped) {
                // Not on the caller's thread, whose interrupt would close the socket.
                threads.runAt(System.nanoTime(), this::send);
            }
        }

        synchronized void stop() {
            stopped = true;
        }

        /** Sends as much as is due and fits, and arranges to be called again for the rest. */
        synchronized void send() {
            try {
                boolean more = true;
                while (more && !stopped && !proxy.blackHole) {
                    more = out.hasRemaining() ? isDue(pausedUntil) && sendPiece() : takeDueChunks();
                }
            } catch (IOException e) {
                // The peer is gone. Its last words may be in the other lane, which ends after them.
                stopped = true;
                aborted = true;
                ended.release();
            }
        }

        private boolean takeDueChunks() throws IOException {
            Chunk first = inFlight.peek();
            if (first == null || !isDue(first.due()) || !isDue(pausedUntil)) {
                return false;
            }
            if (!first.bytes().hasRemaining()) {
                finish();
                return false;
            }
            out.clear();
            long now = System.nanoTime();
            for (Chunk next = first; next != null && fitsAndIsDue(next, now); next = inFlight.peek()) {
                out.put(inFlight.remove().bytes());
            }
            int count = out.flip().limit();
            if (bytesInFlight >= BYTES_IN_FLIGHT && bytesInFlight - count < BYTES_IN_FLIGHT) {
                watch(from, OP_READ);
            }
            bytesInFlight -= count;
            trap = proxy.spring(direction, count);
            return true;
        }

        private boolean fitsAndIsDue(Chunk chunk, long now) {
            int size = chunk.bytes().limit();
            return size > 0 && size <= out.remaining() && chunk.due() - now <= 0;
        }

        /** Sends up to the next fault or split, or lets the fault strike. False if the socket is full. */
        private boolean sendPiece() throws IOException {
            int start = out.position();
            if (trap != null && trap.bytes() == start) {
                strike(trap.fault());
                trap = null;
                return true;
            }
            Split split = proxy.split;
            int end = trap == null ? out.limit() : (int) trap.bytes();
            ByteBuffer piece = out.slice(start, Math.min(end - start, split.bytes()));
            int written = channel(to).write(piece);
            out.position(start + written);
            if (written > 0) {
                pausedUntil = System.nanoTime() + split.pause().toNanos();
            }
            if (piece.hasRemaining()) {
                watch(to, OP_WRITE);
            }
            return !piece.hasRemaining();
        }

        private void strike(Fault fault) {
            switch (fault) {
                case CORRUPT -> out.put(out.position(), (byte) ~out.get(out.position()));
                case BLACK_HOLE -> proxy.blackHole();
                case RESET, CLOSE -> {
                    stopped = true;
                    end(fault == Fault.RESET);
                }
            }
        }

        private void finish() throws IOException {
            stopped = true;
            if (wasReset) {
                end(true);
            } else {
                channel(to).shutdownOutput();
                ended.release();
            }
        }

        /** Whether the time has come. If not, the timer calls {@link #send} then. */
        private boolean isDue(long time) {
            boolean due = time - System.nanoTime() <= 0;
            if (!due && !timerSet) {
                timerSet = true;
                threads.runAt(time, this::onTimer);
            }
            return due;
        }

        private synchronized void onTimer() {
            timerSet = false;
            send();
        }
    }
}
