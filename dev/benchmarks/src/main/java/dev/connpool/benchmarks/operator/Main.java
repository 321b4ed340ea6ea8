package dev.connpool.benchmarks.operator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import dev.connpool.test.FastDfsDaemons;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.logging.LogManager;
import org.slf4j.LoggerFactory;
import org.springframework.util.FileSystemUtils;

/**
 * Runs the day on one tracker and three storages, once for each heartbeat in seconds that is given, or for 1 and 30. All
 * clients work on the same cluster at once, so they meet the same faults.
 */
public final class Main {
    /** The first two numbers of the daemons' loopback addresses. */
    private static final String NET = System.getProperty("net", "127.0");

    private static final int PHOTOS_AT_START = 300;

    /** How often each client begins each kind of call, whether or not the last has ended. */
    private static final long PERIOD_MILLIS = 250;

    private Main() {}

    /** Runs the suite. */
    public static void main(String[] arguments) throws Exception {
        List<String> heartbeats = arguments.length == 0 ? List.of("1", "30") : List.of(arguments);
        if (!FastDfsDaemons.isInstalled() || !heartbeats.stream().allMatch(text -> text.matches("[1-9]|[1-5]\\d"))) {
            System.err.println(
                    "Needs fdfs_trackerd, fdfs_storaged and fdfs_monitor on PATH, and heartbeats of 1 to 59 s");
            System.exit(2);
        }
        silenceTheClients();
        for (String heartbeat : heartbeats) {
            Path folder = Files.createTempDirectory("operator-benchmark");
            String net = NET + "." + (100 + Integer.parseInt(heartbeat));
            try (var cluster = FastDfsDaemons.start(folder, net, 1, 3, Map.of("heart_beat_interval", heartbeat))) {
                System.out.printf("%n## With a heartbeat of %s s%n", heartbeat);
                run(cluster);
            } finally {
                FileSystemUtils.deleteRecursively(folder);
            }
        }
    }

    /** The report has the causes of failures. The library prints a stack trace for each lost connection. */
    private static void silenceTheClients() {
        ((Logger) LoggerFactory.getLogger("ROOT")).setLevel(Level.OFF);
        LogManager.getLogManager().reset();
        PrintStream errors = System.err;
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> failure.printStackTrace(errors));
        System.setErr(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8));
    }

    private static void run(FastDfsDaemons cluster) throws Exception {
        Day day = new Day(cluster);
        String trackers = cluster.trackerAddresses();
        try (var lasting = new ConnPoolClient(trackers);
                var restarted = new ConnPoolClient(trackers)) {
            List<Traffic> clients = List.of(
                    new Traffic("ConnPool", lasting, day),
                    new Traffic("ConnPool, started mid-event", restarted, day),
                    new Traffic("the official library", new LibraryClient(trackers), day));
            for (Traffic client : clients) {
                for (int i = 0; i < PHOTOS_AT_START; i++) {
                    client.upload();
                }
                client.calls.removeIf(call -> call.outcome() == Traffic.Outcome.RIGHT);
            }
            cluster.awaitReplicated();

            runUnderTraffic(day, clients, restarted::restart);

            Report report = new Report(clients);
            report.printCalls();
            cluster.awaitReplicated();
            report.printDisks(new Disks(cluster.storages()));
            report.printCauses();
        }
    }

    /** Each call has a thread, so that a client which waits makes no fewer calls than one which fails at once. */
    private static void runUnderTraffic(Day day, List<Traffic> clients, Runnable midEvent) throws InterruptedException {
        ExecutorService callers = Executors.newCachedThreadPool();
        ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
        Runnable tick = () -> clients.forEach(client -> {
            client.reads().forEach(callers::execute);
            if (!day.isDraining()) {
                client.changes().forEach(callers::execute);
            }
        });
        try {
            var unused = clock.scheduleAtFixedRate(tick, 0, PERIOD_MILLIS, MILLISECONDS);
            day.run(midEvent);
        } finally {
            finish(clock);
            finish(callers);
        }
    }

    private static void finish(ExecutorService threads) throws InterruptedException {
        threads.shutdown();
        if (!threads.awaitTermination(2, MINUTES)) {
            throw new IllegalStateException("A call has not ended two minutes after the day did");
        }
    }
}
