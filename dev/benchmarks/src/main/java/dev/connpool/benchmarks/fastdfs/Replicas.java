package dev.connpool.benchmarks.fastdfs;

import dev.connpool.benchmarks.harness.Callers.Call;
import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import dev.connpool.test.FastDfsDaemons;
import dev.connpool.test.FaultProxy;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;

/** Downloads from a group of three real storages, on loopback or with every server behind a proxy of its own. */
final class Replicas implements AutoCloseable {
    private static final int STORAGES = 3;
    private static final int SMALL = 4096;
    private static final int LARGE_MEGABYTES = 48;

    private final FastDfsDaemons cluster;
    private final FaultProxy tracker;
    private final List<FaultProxy> storages = new ArrayList<>();
    private final Map<String, String> addressMap = new HashMap<>();
    private final Path target;

    private Replicas(FastDfsDaemons cluster, Path folder) {
        this.cluster = cluster;
        this.target = folder.resolve("target.bin");
        this.tracker = proxy(cluster.trackerAddresses());
        for (FastDfsDaemons.Daemon storage : cluster.storages()) {
            FaultProxy proxy = proxy(storage.address());
            storages.add(proxy);
            addressMap.put(storage.address(), proxy.address());
        }
    }

    static void run(Path folder, String net, boolean proxied) throws Exception {
        try (FastDfsDaemons cluster = FastDfsDaemons.start(folder, net, 1, STORAGES, Map.of("log_level", "error"));
                Replicas replicas = new Replicas(cluster, folder)) {
            replicas.run(proxied);
        }
    }

    private void run(boolean proxied) throws Exception {
        List<FileId> small = new ArrayList<>();
        byte[] content = Transfers.content(LARGE_MEGABYTES << 20, 0);
        FileId large;
        try (FastDfsClient direct =
                FastDfsClient.builder().trackers(cluster.trackerAddresses()).build()) {
            for (int i = 0; i < 60; i++) {
                small.add(direct.upload(Transfers.content(SMALL, i), "bin"));
            }
            large = direct.upload(content, "bin");
            awaitKnownToTracker(direct, large);
            if (!proxied) {
                onLoopback(small, large);
                return;
            }
            // One thread, which leaves a core to the compiler.
            load(direct, small, 1, 4);
        }
        try (FastDfsClient files = proxiedClient()) {
            Race race = new Race(1, 0, 3, Duration.ZERO);
            storages.forEach(proxy -> proxy.split(64 * 1024, Duration.ofMillis(2)));
            largeFile("48 MB, each link narrowed", race, files, large, content);
            storages.forEach(FaultProxy::heal);
        }
        Result.heading();
        popularFile(small.get(0));
        slowReplica(small);
    }

    private void onLoopback(List<FileId> small, FileId large) throws Exception {
        String trackers = cluster.trackerAddresses();
        String storage = cluster.storages().get(0).address();
        Servers direct = Servers.of(trackers, storage, storage);
        List<Peer> peers = new ArrayList<>(List.of(ConnPoolPeer.of(direct)));
        peers.addAll(EarlierBuild.peers(trackers, Map.of()));
        peers.add(new LibraryPeer(direct));
        List<String> ids = small.stream().map(FileId::toString).toList();
        List<Call> smallJobs = peers.stream()
                .<Call>map(peer ->
                        () -> peer.download(ids.get(ThreadLocalRandom.current().nextInt(ids.size()))))
                .toList();
        Race.heading(
                "Three storages on loopback", peers.stream().map(Peer::name).toList());
        for (int threads : new int[] {1, 16, 96}) {
            Race race = new Race(threads, 25, Integer.getInteger("rounds", 11), Duration.ofMillis(200));
            Race.row("4 KB downloads a second, threads: " + threads, race.run(smallJobs, () -> {}), 1);
        }
        List<Call> largeJobs = peers.stream()
                .<Call>map(peer -> () -> peer.download(large.toString(), target))
                .toList();
        Race race = new Race(1, 4, 41, Duration.ZERO);
        Race.row(
                "48 MB to a path, MB a second",
                race.run(largeJobs, () -> Files.deleteIfExists(target)),
                LARGE_MEGABYTES);
        for (Peer peer : peers) {
            peer.close();
        }
    }

    /** A tracker names a replica for a file only once that replica has reported a later change of every source. */
    private static void awaitKnownToTracker(FastDfsClient direct, FileId newest) throws InterruptedException {
        for (int tries = 0; tries < 120; tries++) {
            if (direct.storages(newest.group()).stream()
                    .allMatch(storage -> storage.syncedUntil().isAfter(newest.created()))) {
                return;
            }
            for (int i = 0; i < STORAGES; i++) {
                direct.upload(new byte[1], "bin");
            }
            Thread.sleep(500);
        }
        throw new IllegalStateException("the storages have not replicated the files");
    }

    private void largeFile(String label, Race race, FastDfsClient files, FileId id, byte[] content) throws Exception {
        Race.heading("MB a second", List.of("to a path", "to a file's stream, from one storage"));
        Call toPath = () -> files.download(id, target);
        Call toStream = () -> {
            try (OutputStream out = Files.newOutputStream(target)) {
                files.download(id, out);
            }
        };
        Race.row(label, race.run(List.of(toPath, toStream), () -> Files.deleteIfExists(target)), LARGE_MEGABYTES);
        toPath.run();
        if (!Arrays.equals(Files.readAllBytes(target), content)) {
            throw new IllegalStateException("the download has the wrong bytes");
        }
    }

    private void popularFile(FileId id) throws Exception {
        Duration roundTrip = Duration.ofMillis(40);
        setRoundTrip(roundTrip);
        try (FastDfsClient files = proxiedClient()) {
            load(files, List.of(id), 96, 1);
            Result result = load(files, List.of(id), 96, 5);
            int connections = STORAGES * files.settings().maxActive();
            double capacity = connections * 1e9 / roundTrip.toNanos();
            result.print(
                    "One file, 96 threads, 40 ms round trip",
                    String.format(
                            Locale.ROOT, "%.2f of what %d connections carry", result.rate() / capacity, connections));
        }
    }

    private void slowReplica(List<FileId> ids) throws Exception {
        setRoundTrip(Duration.ofMillis(10));
        try (FastDfsClient files = proxiedClient()) {
            load(files, ids, 8, 1);
            Result healthy = load(files, ids, 8, 3);
            healthy.print("8 threads, 10 ms round trip", "");
            storages.get(0).setRoundTrip(Duration.ofMillis(300));
            Result slowed = load(files, ids, 8, 6);
            slowed.print(
                    "The same, from when one replica slows to 300 ms",
                    String.format(
                            Locale.ROOT,
                            "%.2f of the throughput, %.1fx the p99",
                            slowed.rate() / healthy.rate(),
                            slowed.p99Millis() / healthy.p99Millis()));
        }
    }

    private static Result load(FastDfsClient files, List<FileId> ids, int threads, int seconds) throws Exception {
        Queue<Long> nanos = new ConcurrentLinkedQueue<>();
        Call download = () -> {
            long start = System.nanoTime();
            files.download(ids.get(ThreadLocalRandom.current().nextInt(ids.size())));
            nanos.add(System.nanoTime() - start);
        };
        Race race = new Race(threads, 0, 1, Duration.ofSeconds(seconds));
        double rate = race.run(List.of(download), () -> {}).get(0).get(0);
        List<Long> sorted = nanos.stream().sorted().toList();
        return new Result(rate, sorted.get(sorted.size() * 99 / 100) / 1e6);
    }

    private void setRoundTrip(Duration roundTrip) {
        tracker.setRoundTrip(roundTrip);
        storages.forEach(proxy -> proxy.setRoundTrip(roundTrip));
    }

    private FastDfsClient proxiedClient() {
        return FastDfsClient.builder()
                .trackers(tracker.address())
                .addressMap(addressMap)
                .build();
    }

    private static FaultProxy proxy(String server) {
        ServerAddress address = ServerAddress.parse("server", server, 1);
        return FaultProxy.to(address.host(), address.port());
    }

    @Override
    public void close() {
        tracker.close();
        storages.forEach(FaultProxy::close);
    }

    private record Result(double rate, double p99Millis) {
        static void heading() {
            System.out.printf("%n| 4 KB downloads | a second | p99 | |%n|---|---|---|---|%n");
        }

        void print(String label, String remark) {
            System.out.printf(Locale.ROOT, "| %s | %,.0f | %.0f ms | %s |%n", label, rate, p99Millis, remark);
        }
    }
}
