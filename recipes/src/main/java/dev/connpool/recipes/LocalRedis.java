package dev.connpool.recipes;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.TimeUnit;
import redis.clients.jedis.Connection;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.exceptions.JedisConnectionException;

/** Not a recipe: a real redis-server on a free loopback port that stores nothing, for tests and benchmarks. */
public final class LocalRedis implements AutoCloseable {
    private static final String HOST = InetAddress.getLoopbackAddress().getHostAddress();

    private final HostAndPort address;
    private Process process;

    /** Starts the {@code redis-server} on the PATH. */
    public LocalRedis() throws IOException {
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            address = new HostAndPort(HOST, free.getLocalPort());
        }
        process = launch(address);
    }

    /** Where it listens. */
    public HostAndPort address() {
        return address;
    }

    /** Starts it again after {@link #close}, empty and on the same port. */
    public void start() throws IOException {
        process = launch(address);
    }

    /** Kills it. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    private static Process launch(HostAndPort address) throws IOException {
        String port = Integer.toString(address.getPort());
        Process started = new ProcessBuilder("redis-server", "--bind", HOST, "--port", port, "--save", "")
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        try {
            for (int attempt = 0; attempt < 3000 && !started.waitFor(10, TimeUnit.MILLISECONDS); attempt++) {
                if (answers(address)) {
                    return started;
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        started.destroyForcibly();
        throw new IOException("redis-server did not come up on " + address);
    }

    private static boolean answers(HostAndPort address) {
        try (Connection connection = new Connection(address)) {
            return connection.ping();
        } catch (JedisConnectionException notYet) {
            return false;
        }
    }
}
