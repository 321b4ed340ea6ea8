package dev.connpool.benchmarks.fastdfs;

import dev.connpool.benchmarks.harness.Turns;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import dev.connpool.test.EmbeddedFastDfs;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** What more servers cost the client. The cluster is an embedded one, since 300 daemons would only time the machine. */
final class Growth {
    private static final int STORAGES_IN_GROUP = 3;
    private static final byte[] FILE = Transfers.content(4096, 0);

    private Growth() {}

    static void run() throws Exception {
        measure(10); // for the JIT
        Race.heading(
                "Storages",
                List.of("start, ms", "upload, download, delete, µs", "servers(), µs", "heap, KB", "close, ms"));
        for (int groups : new int[] {1, 10, 100}) {
            System.out.println(measure(groups));
        }
    }

    private static String measure(int groups) throws Exception {
        EmbeddedFastDfs.Builder shape = EmbeddedFastDfs.builder();
        for (int group = 1; group <= groups; group++) {
            shape.group("group" + group, STORAGES_IN_GROUP);
        }
        try (EmbeddedFastDfs cluster = shape.start()) {
            Race race = new Race(1, 10, 5, Duration.ofMillis(300));
            long heapBefore = liveHeap();
            long start = System.nanoTime();
            FastDfsClient files =
                    FastDfsClient.builder().trackers(cluster.trackerAddresses()).build();
            long started = System.nanoTime();
            List<Double> rates = race.run(List.of(() -> cycle(files), files::servers), () -> {}).stream()
                    .map(Turns::median)
                    .toList();
            long heap = liveHeap() - heapBefore;
            long closing = System.nanoTime();
            files.close();
            return String.format(
                    Locale.ROOT,
                    "| %d | %.1f | %.0f | %.1f | %,d | %.1f |",
                    groups * STORAGES_IN_GROUP,
                    (started - start) / 1e6,
                    1e6 / rates.get(0),
                    1e6 / rates.get(1),
                    heap / 1024,
                    (System.nanoTime() - closing) / 1e6);
        }
    }

    private static void cycle(FastDfsClient files) {
        FileId id = files.upload(FILE, "bin");
        files.download(id);
        files.delete(id);
    }

    private static long liveHeap() {
        ManagementFactory.getMemoryMXBean().gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}
