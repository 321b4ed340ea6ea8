package dev.connpool.benchmarks.soak;

import dev.connpool.benchmarks.sample.SampleProcess;
import dev.connpool.test.FastDfsDaemons;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.util.FileSystemUtils;

/** {@code benchmarks/run soak [DURATION [SEED]]}, 15m and 1 by default. It exits with 1 if a promise is broken. */
public final class Main {
    private static final int MAX_ACTIVE = 4;
    private static final int WORKERS = 32;
    private static final long PAUSE_MILLIS = 40;
    private static final long WATCH_MILLIS = 200;
    private static final long CALM_MILLIS = 2000;

    private final Tally tally = new Tally();
    private final ConnectionWatch connections = new ConnectionWatch();
    private final List<Footprint> footprints = new ArrayList<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Future<?>> loops = new ArrayList<>();
    private volatile boolean running = true;

    private interface Step {
        void run() throws IOException;
    }

    private Main() {}

    /** Runs the soak and prints its counts. */
    public static void main(String[] args) throws Exception {
        if (!FastDfsDaemons.isInstalled() || (args.length > 0 && !args[0].matches("\\d+[smh]"))) {
            System.err.println("usage: benchmarks/run soak [DURATION [SEED]], with a duration such as 90s or 15m,"
                    + " and fdfs_trackerd, fdfs_storaged and fdfs_monitor on PATH");
            System.exit(2);
        }
        Duration length = DurationStyle.SIMPLE.parse(args.length > 0 ? args[0] : "15m");
        long seed = args.length > 1 ? Long.parseLong(args[1]) : 1;
        Path folder = Files.createTempDirectory("connpool-soak");
        System.out.println("Soaking for " + length.toSeconds() + " s with seed " + seed + " in " + folder);

        if (new Main().soak(folder, length, seed)) {
            FileSystemUtils.deleteRecursively(folder);
            System.out.println("\nPASSED");
        } else {
            System.out.println("\nFAILED. The logs and files are kept in " + folder);
            System.exit(1);
        }
    }

    private boolean soak(Path folder, Duration length, long seed) throws Exception {
        try (var cluster = FastDfsDaemons.start(folder, System.getProperty("net", "127.0.30"), 2, 3, Map.of());
                var steady = instance(folder.resolve("steady"), cluster);
                var restarted = instance(folder.resolve("restarted"), cluster)) {
            Traffic traffic = new Traffic(List.of(steady.api(), restarted.api()), tally);
            SplittableRandom seeds = new SplittableRandom(seed);
            for (int i = 0; i < WORKERS; i++) {
                SplittableRandom random = seeds.split();
                repeat(PAUSE_MILLIS, () -> traffic.step(random));
            }
            repeat(WATCH_MILLIS, () -> connections.look(steady.pid()));
            repeat(WATCH_MILLIS, () -> connections.look(restarted.pid()));

            causeFaults(new Faults(cluster, restarted, traffic, seed), steady, length);
            running = false;
            for (Future<?> loop : loops) {
                loop.get();
            }
            traffic.readAll();
        } catch (IOException | IllegalStateException e) {
            tally.violation("a node or an instance did not come up", e.toString());
        } finally {
            threads.shutdownNow();
        }
        return report();
    }

    private static SampleProcess instance(Path folder, FastDfsDaemons cluster)
            throws IOException, InterruptedException {
        return new SampleProcess(
                folder,
                "96m",
                "pool.fastdfs.trackers=" + cluster.trackerAddresses(),
                "pool.fastdfs.network-timeout=3s",
                "pool.max-active=" + MAX_ACTIVE);
    }

    private void causeFaults(Faults faults, SampleProcess steady, Duration length)
            throws IOException, InterruptedException {
        long start = System.nanoTime();
        Thread.sleep(CALM_MILLIS);
        while (System.nanoTime() - start < length.toNanos()) {
            String fault = faults.next();
            tally.count("fault: " + fault);
            Thread.sleep(CALM_MILLIS);
            Footprint footprint = Footprint.of(steady.pid());
            footprints.add(footprint);
            System.out.println(TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start) + " s: " + fault + "; "
                    + tally.countOf(Traffic.UPLOADED) + " uploads so far; " + footprint);
        }
    }

    private void repeat(long pauseMillis, Step step) {
        Callable<Boolean> loop = () -> {
            while (running) {
                step.run();
                Thread.sleep(pauseMillis);
            }
            return true;
        };
        loops.add(threads.submit(loop));
    }

    private boolean report() {
        Footprint.checkFlat(footprints, tally);
        System.out.println(
                "\nMost connections from one instance to one server: " + connections.most() + " of " + MAX_ACTIVE);
        if (connections.most() > MAX_ACTIVE) {
            tally.violation("an instance exceeded max-active", connections.most() + " connections");
        }
        if (connections.most() == 0 || tally.countOf(Traffic.UPLOADED) == 0) {
            tally.violation("nothing was tested", "no connection or no upload was seen");
        }
        tally.print();
        return tally.isClean();
    }
}
