package dev.connpool.benchmarks.soak;

import dev.connpool.benchmarks.sample.SampleProcess;
import dev.connpool.test.FastDfsDaemons;
import dev.connpool.test.FastDfsDaemons.Daemon;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Two instances of the sample on one cluster. Unlike in {@link FastDfsScenario}, a storage is killed in mid-call. */
final class SampleScenario extends Scenario {
    private final FastDfsDaemons cluster;
    private final SampleProcess steady;
    private final SampleProcess restarted;
    private final SampleTraffic traffic;
    private final List<Footprint> footprints = new ArrayList<>();

    SampleScenario(Environment environment) throws IOException, InterruptedException {
        super("sample", 32, environment);
        cluster = NodeFaults.start(environment, "sample", 31, Map.of());
        steady = instance(environment, "steady", cluster, tally);
        restarted = instance(environment, "restarted", cluster, tally);
        traffic = new SampleTraffic(List.of(steady.api(), restarted.api()), tally);
    }

    private static SampleProcess instance(Environment environment, String name, FastDfsDaemons cluster, Tally tally)
            throws IOException, InterruptedException {
        SampleProcess instance = environment.closeAtEnd(new SampleProcess(
                environment.folder.resolve("sample").resolve(name),
                "96m",
                "pool.fastdfs.trackers=" + cluster.trackerAddresses(),
                "pool.fastdfs.network-timeout=" + Environment.NETWORK_TIMEOUT.toSeconds() + "s",
                "pool.max-active=" + Environment.MAX_ACTIVE));
        environment.connections.watch(tally, instance::pid, NodeFaults.PORTS);
        return instance;
    }

    @Override
    void call(int worker, Random random) {
        traffic.step(random);
    }

    @Override
    List<Fault> faults() {
        NodeFaults nodes = new NodeFaults(cluster, random);
        return List.of(
                nodes.tracker("killed", NodeFaults::kill),
                nodes.tracker("frozen", NodeFaults::freeze),
                nodes.storage("killed", NodeFaults::kill),
                nodes.storage("frozen", NodeFaults::freeze),
                nodes.storage("restarted", Daemon::kill),
                new Fault("instance stopped", () -> {
                    traffic.setRestarting(restarted.api());
                    restarted.restart();
                    traffic.setRestarting(null);
                }));
    }

    @Override
    void check() throws IOException {
        footprints.add(Footprint.of(steady.pid()));
    }

    @Override
    void finish() {
        traffic.readAll();
        cluster.awaitReplicated();
        traffic.compareCopies(cluster.storages());
        Footprint.checkFlat(footprints, tally);
        tally.require("upload: ok", "download: ok", "range: ok");
    }
}
