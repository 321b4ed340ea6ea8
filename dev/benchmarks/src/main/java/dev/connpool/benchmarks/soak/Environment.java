package dev.connpool.benchmarks.soak;

import dev.connpool.core.PoolSettings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;

/** The settings of a run, and everything that has to be closed at its end. */
final class Environment implements AutoCloseable {
    /** Fewer than any scenario has workers, so that borrowers wait. */
    static final int MAX_ACTIVE = 4;

    static final PoolSettings POOL =
            PoolSettings.builder().maxActive(MAX_ACTIVE).build();
    static final Duration NETWORK_TIMEOUT = Duration.ofSeconds(3);

    /** Longer than the network timeout, so that calls to a silent server do time out. */
    static final Duration OUTAGE = Duration.ofSeconds(6);

    final Path folder;
    final long seed;

    /** The most calls that each scenario makes in a second. */
    final int rate = Integer.getInteger("rate", 200);

    /** The first two numbers of the FastDFS daemons' addresses. */
    final String net = System.getProperty("net", "127.0");

    final ConnectionWatch connections = new ConnectionWatch();

    private final Deque<AutoCloseable> resources = new ConcurrentLinkedDeque<>();

    Environment(Path folder, long seed) {
        this.folder = folder;
        this.seed = seed;
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    <T extends AutoCloseable> T closeAtEnd(T resource) {
        resources.push(resource);
        return resource;
    }

    @Override
    public void close() {
        for (AutoCloseable resource = resources.poll(); resource != null; resource = resources.poll()) {
            try {
                resource.close();
            } catch (Exception e) {
                System.err.println("Closing " + resource + ": " + e);
            }
        }
    }
}
