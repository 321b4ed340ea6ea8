package dev.connpool.test;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;

/**
 * A server on 127.0.0.1 that speaks SSDB's protocol, for tests. It has the key-value, hash, sorted-set and queue
 * commands, and of those for administration only the part of {@code info} about replication. Its data is in memory, and is kept across {@link #stop()} and
 * {@link #start()}.
 */
public final class EmbeddedSsdb extends LoopbackServer implements AutoCloseable {
    private static final int SMALLEST_REPLY_BUFFER = 1024;

    private final SsdbCommandTable commands = new SsdbCommandTable();
    private final SsdbReplication replication = new SsdbReplication(commands);
    private final Map<String, Long> received = new ConcurrentHashMap<>();
    private final Map<String, CountDownLatch> stalled = new ConcurrentHashMap<>();
    private final String password;
    private volatile int replyBuffer = 1 << 30;

    private EmbeddedSsdb(String password) {
        super("embedded-ssdb", 0);
        this.password = new String(password.getBytes(UTF_8), ISO_8859_1);
    }

    /** Starts an empty server on a free port. */
    public static EmbeddedSsdb open() {
        return open("");
    }

    /** Starts an empty server on a free port, which asks for the password unless that is empty. */
    public static EmbeddedSsdb open(String password) {
        EmbeddedSsdb server = new EmbeddedSsdb(password);
        server.start();
        return server;
    }

    /** How many requests with this command have arrived. */
    public long received(String command) {
        return received.getOrDefault(command, 0L);
    }

    /**
     * Sets the size of the buffer in which each reply is built; 1 GiB by default, as on the real server. Like that one,
     * this server silently leaves out each key or value for which there is no room, and sends the rest.
     *
     * @param bytes at least 1,024, which the real server always has
     */
    public void setReplyBufferSize(int bytes) {
        if (bytes < SMALLEST_REPLY_BUFFER) {
            throw new IllegalArgumentException(
                    "The reply buffer must have at least " + SMALLEST_REPLY_BUFFER + " bytes, but has " + bytes);
        }
        replyBuffer = bytes;
    }

    /**
     * Copies the writes that clients make here from now on to another server. For two masters, call it on both. A write
     * arrives there before it is answered here, unless replication is {@linkplain #pauseReplication paused}.
     */
    public void replicateTo(EmbeddedSsdb other) {
        if (other.equals(this)) {
            throw new IllegalArgumentException("A server cannot replicate to itself");
        }
        replication.add(other.replication, address());
    }

    /** Holds this server's writes back from those that it replicates to, so that they are stale. */
    public void pauseReplication() {
        replication.setPaused(true);
    }

    /** Delivers the writes that were held back. */
    public void resumeReplication() {
        replication.setPaused(false);
    }

    /** Keeps each request with this command waiting, as a slow one would. Other connections are served meanwhile. */
    public void stall(String command) {
        stalled.putIfAbsent(command, new CountDownLatch(1));
    }

    /** Lets the stalled requests run, and stalls no more. */
    public void endStalls() {
        stalled.values().forEach(CountDownLatch::countDown);
        stalled.clear();
    }

    /** Stops the server. */
    @Override
    public void close() {
        stop();
    }

    /** Like the real server, this reads no further request while a reply is stuck. */
    @Override
    void serve(Socket socket) throws IOException, InterruptedException {
        InputStream in = new BufferedInputStream(socket.getInputStream());
        OutputStream out = new BufferedOutputStream(socket.getOutputStream());
        boolean admitted = password.isEmpty();
        while (true) {
            List<String> request = SsdbWire.read(in);
            received.merge(request.get(0), 1L, Long::sum);
            CountDownLatch stall = stalled.get(request.get(0));
            if (stall != null) {
                stall.await();
            }
            List<String> reply;
            if (request.get(0).equals("auth")) {
                reply = authenticate(request);
                admitted |= reply.get(0).equals("ok");
            } else {
                reply = admitted ? replication.run(request) : List.of("noauth", "authentication required.");
            }
            SsdbWire.write(out, reply, replyBuffer);
            out.flush();
        }
    }

    private List<String> authenticate(List<String> request) {
        if (request.size() != 2) {
            return List.of("client_error");
        }
        boolean right = password.isEmpty() || password.equals(request.get(1));
        return right ? List.of("ok", "1") : List.of("error", "invalid password");
    }
}
