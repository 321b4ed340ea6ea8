package dev.connpool.test;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A TCP proxy on 127.0.0.1 that makes the way to a server slow or faulty. It knows no protocol.
 * Every setting takes effect at once, on open connections too.
 *
 * <pre>{@code
 * try (FaultProxy proxy = FaultProxy.to("127.0.0.1", port)) {
 *   proxy.setRoundTrip(Duration.ofMillis(1));
 *   proxy.after(Direction.TO_CLIENT, 100, Fault.RESET);
 * }
 * }</pre>
 */
public final class FaultProxy extends LoopbackServer implements AutoCloseable {
    private static final int CONNECT_TIMEOUT_MILLIS = 10_000;

    /** The way that bytes travel. */
    public enum Direction {
        /** Requests. */
        TO_SERVER,
        /** Replies. */
        TO_CLIENT
    }

    /** What can strike a byte on its way. */
    public enum Fault {
        /** The byte is lost, and both ends of its connection get a TCP reset. */
        RESET,
        /** The byte is lost, and its connection is closed in the ordinary way. */
        CLOSE,
        /** The proxy becomes a {@linkplain FaultProxy#blackHole() black hole} just before the byte. */
        BLACK_HOLE,
        /** The byte arrives with its bits flipped. */
        CORRUPT
    }

    /** A fault that strikes after this many more bytes. */
    record Trap(long bytes, Fault fault) {}

    /** The largest piece that is sent at once, and the pause after it. */
    record Split(int bytes, Duration pause) {
        static final Split NONE = new Split(Integer.MAX_VALUE, Duration.ZERO);
    }

    volatile boolean blackHole;
    volatile long delayNanos;
    volatile Split split = Split.NONE;

    private final String targetHost;
    private final int targetPort;
    private final Map<Direction, Trap> traps = new EnumMap<>(Direction.class);
    private final Set<Relay> relays = ConcurrentHashMap.newKeySet();
    private volatile @Nullable RelayThreads threads;

    private FaultProxy(String host, int port) {
        super("fault-proxy", 0);
        this.targetHost = host;
        this.targetPort = port;
    }

    /** Starts a faultless proxy to this server. Clients connect to {@link #address()}. */
    public static FaultProxy to(String host, int port) {
        FaultProxy proxy = new FaultProxy(host, port);
        proxy.start();
        return proxy;
    }

    /**
     * Holds every byte for half this time in each direction. Bytes in flight overlap as on a long
     * wire, so a pipeline or a large transfer pays the delay once. Connecting is not delayed.
     */
    public void setRoundTrip(Duration roundTrip) {
        if (roundTrip.isNegative()) {
            throw new IllegalArgumentException("A round trip cannot take " + roundTrip);
        }
        delayNanos = roundTrip.toNanos() / 2;
    }

    /** Sends at most this many bytes at a time, and pauses so that each piece arrives alone. */
    public void split(int bytes, Duration pause) {
        if (bytes < 1) {
            throw new IllegalArgumentException("A piece has at least 1 byte, not " + bytes);
        }
        split = new Split(bytes, pause);
    }

    /** Sends a TCP reset to the client of every open connection, which ends it. */
    public void reset() {
        sockets().forEach(Relay::abort);
        dropConnections();
    }

    /**
     * Passes nothing on, not even a close, until {@link #heal()}. New connections are accepted, reads
     * wait, and writes block once the buffers are full.
     */
    public void blackHole() {
        blackHole = true;
    }

    /**
     * Lets this many more bytes through in one direction, counted over all connections, and strikes
     * the next one, once. So {@code after(TO_CLIENT, 0, RESET)} loses the reply to a request that the
     * server has carried out.
     */
    public void after(Direction direction, long bytes, Fault fault) {
        if (bytes < 0) {
            throw new IllegalArgumentException("Cannot let " + bytes + " bytes through");
        }
        synchronized (traps) {
            traps.put(direction, new Trap(bytes, fault));
        }
    }

    /** Ends the delay, the splitting, the black hole and any fault that has yet to strike. */
    public void heal() {
        synchronized (traps) {
            traps.clear();
        }
        relays.forEach(Relay::disarm);
        delayNanos = 0;
        split = Split.NONE;
        blackHole = false;
        relays.forEach(Relay::resume);
    }

    @Override
    public synchronized void start() {
        if (threads == null) {
            threads = new RelayThreads();
        }
        super.start();
    }

    @Override
    public synchronized void stop() {
        super.stop();
        RelayThreads running = threads;
        if (running != null) {
            running.stop();
            threads = null;
        }
    }

    /** Stops the proxy. */
    @Override
    public void close() {
        stop();
    }

    /** Counts bytes that are about to pass, and returns the trap if it lies among them. */
    @Nullable
    Trap spring(Direction direction, int count) {
        synchronized (traps) {
            Trap trap = traps.remove(direction);
            if (trap == null || trap.bytes() < count) {
                return trap;
            }
            traps.put(direction, new Trap(trap.bytes() - count, trap.fault()));
            return null;
        }
    }

    @Override
    ServerSocket newListener() throws IOException {
        return ServerSocketChannel.open().socket();
    }

    @Override
    void serve(Socket client) throws IOException, InterruptedException {
        RelayThreads running = Objects.requireNonNull(threads);
        try (client;
                SocketChannel server = SocketChannel.open()) {
            server.socket().setTcpNoDelay(true);
            server.socket().connect(new InetSocketAddress(targetHost, targetPort), CONNECT_TIMEOUT_MILLIS);
            Relay relay = new Relay(this, running, client.getChannel(), server);
            relays.add(relay);
            try {
                relay.run();
            } finally {
                relays.remove(relay);
            }
        } finally {
            running.completeCloses();
        }
    }
}
