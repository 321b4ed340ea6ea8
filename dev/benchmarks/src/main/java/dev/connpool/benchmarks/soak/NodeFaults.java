package dev.connpool.benchmarks.soak;

import static dev.connpool.benchmarks.soak.Environment.OUTAGE;
import static dev.connpool.benchmarks.soak.Scenario.sleep;

import dev.connpool.benchmarks.soak.Scenario.Fault;
import dev.connpool.test.FastDfsDaemons;
import dev.connpool.test.FastDfsDaemons.Daemon;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;

/** Faults that strike one random node of a FastDFS cluster. */
record NodeFaults(FastDfsDaemons cluster, Random random) {
    static final Set<Integer> PORTS = Set.of(22122, 23000);

    private static final Duration STALL = Duration.ofMillis(400);

    interface Strike {
        void at(Daemon node) throws Exception;
    }

    /** Starts 2 trackers and 3 storages. */
    static FastDfsDaemons start(Environment environment, String name, int subnet, Map<String, String> settings) {
        return environment.closeAtEnd(
                FastDfsDaemons.start(environment.folder.resolve(name), environment.net + "." + subnet, 2, 3, settings));
    }

    Fault tracker(String name, Strike strike) {
        return fault("tracker " + name, cluster.trackers(), strike);
    }

    Fault storage(String name, Strike strike) {
        return fault("storage " + name, cluster.storages(), strike);
    }

    private Fault fault(String name, List<Daemon> nodes, Strike strike) {
        return new Fault(name, () -> {
            Daemon node = nodes.get(random.nextInt(nodes.size()));
            strike.at(node);
            node.start();
            cluster.awaitActive();
        });
    }

    static void kill(Daemon node) throws InterruptedException {
        node.kill();
        sleep(OUTAGE);
    }

    static void freeze(Daemon node) throws InterruptedException {
        node.freeze();
        sleep(OUTAGE);
        node.thaw();
    }

    /** The node runs for a tenth of the time, so its replication is as slow as its replies. */
    static void slowDown(Daemon node) throws InterruptedException {
        for (long i = 0; i < OUTAGE.dividedBy(STALL); i++) {
            node.freeze();
            sleep(STALL);
            node.thaw();
            sleep(STALL.dividedBy(9));
        }
    }
}
