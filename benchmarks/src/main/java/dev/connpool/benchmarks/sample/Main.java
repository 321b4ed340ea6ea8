package dev.connpool.benchmarks.sample;

import dev.connpool.core.PoolSettings;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.test.FastDfsDaemons;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.util.FileSystemUtils;

/** {@code benchmarks/run sample}: the sample in a 64 MB heap beside {@link BareRelay}, on daemons from PATH. */
public final class Main {
    private static final int ROUNDS = 3;

    /** On two cores the JIT needs about this many rounds to finish with Tomcat and Spring MVC. */
    private static final int WARM_UP_ROUNDS = 15;

    private static final List<String> OPERATIONS = List.of("upload", "download", "delete");
    private static final List<Workload> WORKLOADS = List.of(
            new Workload("4 KB", 4096, 1, 4000, 8),
            new Workload("1 MB", 1 << 20, 1, 150, 8),
            new Workload("1 GB", 1 << 20, 1024, 1, 1));

    private record Workload(String name, int blockBytes, int blocks, int files, int threads) {}

    private interface Step {
        void run(int file) throws IOException;
    }

    private Main() {}

    /** Prints a table of medians. */
    public static void main(String[] args) throws Exception {
        Path folder = Files.createTempDirectory("connpool-sample");
        String net = System.getProperty("net", "127.0.31");
        // Under parallel uploads, a storage that fills its folders in turn can pick one that does not exist.
        Map<String, String> hashedFolders = Map.of("file_distribute_path_mode", "1");
        try (var cluster = FastDfsDaemons.start(folder, net, 1, 1, hashedFolders);
                var sample = new SampleProcess(
                        folder.resolve("sample"), "64m", "pool.fastdfs.trackers=" + cluster.trackerAddresses());
                var client = FastDfsClient.builder()
                        .trackers(cluster.trackerAddresses())
                        .pool(PoolSettings.builder().maxActive(10).build())
                        .build();
                var relay = new BareRelay(client)) {
            for (int i = 0; i < WARM_UP_ROUNDS; i++) {
                rate(WORKLOADS.get(0), n -> icon(sample.api()));
                round(sample.api(), WORKLOADS.get(0));
                round(relay.api(), WORKLOADS.get(0));
                round(sample.api(), WORKLOADS.get(1));
                round(relay.api(), WORKLOADS.get(1));
            }
            System.out.println(
                    "| Request | Threads | Sample, a second | Floor, a second | Share |\n|---|---|---|---|---|");
            for (Workload workload : WORKLOADS) {
                compare(sample.api(), relay.api(), workload);
            }
            timeIcon(sample.api());
        } finally {
            FileSystemUtils.deleteRecursively(folder);
        }
        // The relay's threads wait on connections that the JDK's client keeps alive.
        System.exit(0);
    }

    private static void compare(FileApi sample, FileApi floor, Workload workload) throws Exception {
        List<List<Double>> ours = new ArrayList<>();
        List<List<Double>> bare = new ArrayList<>();
        for (int i = 0; i < ROUNDS; i++) {
            ours.add(round(sample, workload));
            bare.add(round(floor, workload));
        }
        for (int i = 0; i < OPERATIONS.size(); i++) {
            System.out.printf(
                    Locale.ROOT,
                    "| %s %s | %d | %.2f | %.2f | %.2f |%n",
                    workload.name(),
                    OPERATIONS.get(i),
                    workload.threads(),
                    median(ours, i),
                    median(bare, i),
                    median(ours, i) / median(bare, i));
        }
    }

    /** Shows what Tomcat and Spring MVC cost with no FastDFS behind them. */
    private static void timeIcon(FileApi sample) throws Exception {
        List<List<Double>> rounds = new ArrayList<>();
        for (int i = 0; i < ROUNDS; i++) {
            rounds.add(List.of(rate(WORKLOADS.get(0), n -> icon(sample))));
        }
        System.out.printf(Locale.ROOT, "| static icon | 8 | %.2f | | |%n", median(rounds, 0));
    }

    private static void icon(FileApi sample) throws IOException {
        sample.get("/icon.svg", OutputStream.nullOutputStream());
    }

    /** Uploads, downloads and deletes the workload's files, and returns the three rates. */
    private static List<Double> round(FileApi api, Workload workload) throws Exception {
        byte[] block = new byte[workload.blockBytes()];
        new Random(1).nextBytes(block);
        long size = (long) block.length * workload.blocks();
        String[] ids = new String[workload.files()];
        return List.of(
                rate(workload, file -> ids[file] = api.upload(block, workload.blocks())),
                rate(workload, file -> {
                    if (api.download(ids[file], OutputStream.nullOutputStream()) != size) {
                        throw new IOException(ids[file] + " came back with another size");
                    }
                }),
                rate(workload, file -> api.delete(ids[file])));
    }

    private static double rate(Workload workload, Step step) throws InterruptedException, ExecutionException {
        AtomicInteger next = new AtomicInteger();
        Callable<Boolean> worker = () -> {
            for (int file; (file = next.getAndIncrement()) < workload.files(); ) {
                step.run(file);
            }
            return true;
        };
        ExecutorService threads = Executors.newFixedThreadPool(workload.threads());
        try {
            long start = System.nanoTime();
            for (Future<Boolean> done : threads.invokeAll(Collections.nCopies(workload.threads(), worker))) {
                done.get();
            }
            return workload.files() * 1e9 / (double) (System.nanoTime() - start);
        } finally {
            threads.shutdown();
        }
    }

    private static double median(List<List<Double>> rounds, int operation) {
        return rounds.stream()
                .map(round -> round.get(operation))
                .sorted()
                .toList()
                .get(rounds.size() / 2);
    }
}
