package dev.connpool.benchmarks.soak;

import dev.connpool.benchmarks.sample.SampleProcess;
import dev.connpool.test.FastDfsDaemons;
import dev.connpool.test.FastDfsDaemons.Daemon;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;

/** One fault at a time. Each kind comes once, in a seeded order, before any comes again. */
final class Faults {
    /** Longer than the instances' network timeout, so that calls to a frozen node do time out. */
    private static final Duration LENGTH = Duration.ofSeconds(6);

    private enum Kind {
        TRACKER_KILLED,
        TRACKER_FROZEN,
        STORAGE_KILLED,
        STORAGE_FROZEN,
        STORAGE_RESTARTED,
        INSTANCE_STOPPED
    }

    private final List<Kind> due = new ArrayList<>();
    private final FastDfsDaemons cluster;
    private final SampleProcess instance;
    private final Traffic traffic;
    private final Random random;

    Faults(FastDfsDaemons cluster, SampleProcess instance, Traffic traffic, long seed) {
        this.cluster = cluster;
        this.instance = instance;
        this.traffic = traffic;
        this.random = new Random(seed);
    }

    /** Causes a fault, waits until everything is back, and returns the fault's name. */
    String next() throws IOException, InterruptedException {
        if (due.isEmpty()) {
            Collections.addAll(due, Kind.values());
        }
        Kind kind = due.remove(random.nextInt(due.size()));
        switch (kind) {
            case TRACKER_KILLED -> kill(anyOf(cluster.trackers()), LENGTH);
            case TRACKER_FROZEN -> freeze(anyOf(cluster.trackers()));
            case STORAGE_KILLED -> kill(anyOf(cluster.storages()), LENGTH);
            case STORAGE_FROZEN -> freeze(anyOf(cluster.storages()));
            case STORAGE_RESTARTED -> kill(anyOf(cluster.storages()), Duration.ZERO);
            case INSTANCE_STOPPED -> {
                traffic.setRestarting(instance.api());
                instance.restart();
                traffic.setRestarting(null);
            }
        }
        cluster.awaitActive();
        return kind.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }

    private Daemon anyOf(List<Daemon> nodes) {
        return nodes.get(random.nextInt(nodes.size()));
    }

    private static void kill(Daemon node, Duration length) throws InterruptedException {
        node.kill();
        Thread.sleep(length.toMillis());
        node.start();
    }

    private static void freeze(Daemon node) throws InterruptedException {
        node.freeze();
        Thread.sleep(LENGTH.toMillis());
        node.thaw();
    }
}
