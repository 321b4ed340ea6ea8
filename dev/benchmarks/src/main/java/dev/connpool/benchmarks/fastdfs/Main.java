package dev.connpool.benchmarks.fastdfs;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import dev.connpool.core.ServerAddress;
import dev.connpool.test.FastDfsDaemons;
import dev.connpool.test.FaultProxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.slf4j.LoggerFactory;
import org.springframework.util.FileSystemUtils;

/**
 * The FastDFS client beside fastdfs-client-java, tobato and a bare socket, on real daemons from PATH: {@code
 * dev/benchmarks/run fastdfs SCENARIO...}. The files go under {@code java.io.tmpdir}, and {@code -Dearlier=CHECKOUT} adds
 * another build of this client to the transfers.
 */
public final class Main {
    private static final int KB = 1024;
    private static final int MB = 1024 * KB;
    private static final List<String> SCENARIOS = List.of(
            "small",
            "distant",
            "stall",
            "medium",
            "large",
            "operations",
            "distant-operations",
            "group",
            "replicas",
            "servers");

    /** The first two numbers of the daemons' loopback addresses. */
    private static final String NET = System.getProperty("net", "127.0");

    private Main() {}

    /** Runs the named scenarios, or all of them. */
    public static void main(String[] arguments) throws Exception {
        List<String> scenarios = arguments.length == 0 ? SCENARIOS : List.of(arguments);
        if (!SCENARIOS.containsAll(scenarios) || !FastDfsDaemons.isInstalled()) {
            System.err.println("Needs fdfs_trackerd, fdfs_storaged and fdfs_monitor on PATH, and any of " + SCENARIOS);
            System.exit(2);
        }
        // Unconfigured, the logger would print each of tobato's debug lines.
        ((Logger) LoggerFactory.getLogger("ROOT")).setLevel(Level.WARN);
        Path folder = Files.createTempDirectory("fastdfs-benchmark");
        try (FastDfsDaemons cluster = FastDfsDaemons.start(folder, NET + ".29", 1, 1, Map.of("log_level", "error"))) {
            String storage = cluster.storages().get(0).address();
            Servers direct = Servers.of(cluster.trackerAddresses(), storage, storage);
            try (ConnPoolPeer peer = ConnPoolPeer.of(direct)) {
                System.out.printf(
                        "FastDFS %s, JDK %s, %d cores, heap of %d MB, files on %s. In brackets: ConnPool's ratio.%n",
                        peer.files.storages("group1").get(0).version(),
                        Runtime.version(),
                        Runtime.getRuntime().availableProcessors(),
                        Runtime.getRuntime().maxMemory() / MB,
                        Files.getFileStore(folder).type());
            }
            for (String scenario : scenarios) {
                run(scenario, direct, folder, cluster.storages().get(0).folder().resolve("data"));
            }
        } finally {
            FileSystemUtils.deleteRecursively(folder);
        }
    }

    private static void run(String scenario, Servers direct, Path folder, Path data) throws Exception {
        switch (scenario) {
            case "distant" -> {
                try (Transfers near = new Transfers(direct, folder, data)) {
                    near.warmUp();
                }
                atOneMillisecond(direct, servers -> distant(servers, folder, data));
            }
            case "group", "replicas" ->
                Replicas.run(Files.createDirectory(folder.resolve(scenario)), NET + ".30", scenario.equals("replicas"));
            case "servers" -> Growth.run();
            case "operations" -> Operations.run(direct, folder);
            case "distant-operations" -> atOneMillisecond(direct, servers -> Operations.run(servers, folder));
            default -> {
                try (Transfers transfers = new Transfers(direct, folder, data)) {
                    near(scenario, transfers);
                }
            }
        }
    }

    private static void near(String scenario, Transfers transfers) throws Exception {
        Race many = new Race(16, 10, Integer.getInteger("rounds", 11), Duration.ofMillis(200));
        Race one = new Race(1, 2, 11, Duration.ofMillis(120));
        Race thrice = new Race(1, 0, 3, Duration.ZERO);
        Race five = new Race(1, 0, 5, Duration.ZERO);
        switch (scenario) {
            case "small" -> {
                transfers.heading("4 KB files a second");
                transfers.downloads(many, "16 threads", 4 * KB, 5000, 1);
                transfers.uploads(many, "16 threads", 4 * KB, 1);
            }
            case "stall" -> {
                transfers.heading("1 KB files a second");
                transfers.uploads(one, "1 thread", KB, 1);
            }
            case "medium" -> {
                transfers.warmUp();
                transfers.heading("MB a second");
                transfers.downloads(one, "1 MB", MB, 200, 1);
                transfers.uploads(one, "1 MB", MB, 1);
            }
            default -> {
                transfers.heading("MB a second");
                transfers.large(thrice, five, "1 GB", 1024);
            }
        }
    }

    private static void distant(Servers servers, Path folder, Path data) throws Exception {
        try (Transfers transfers = new Transfers(servers, folder, data)) {
            transfers.heading("4 KB files a second, 1 ms round trip");
            for (int threads : new int[] {16, 1}) {
                Race race = new Race(threads, threads == 1 ? 0 : 2, 5, Duration.ofMillis(400));
                String label = threads == 1 ? "1 thread" : threads + " threads";
                transfers.downloads(race, label, 4 * KB, 500, 1);
                transfers.uploads(race, label, 4 * KB, 1);
            }
        }
    }

    private interface Scenario {
        void run(Servers servers) throws Exception;
    }

    private static void atOneMillisecond(Servers direct, Scenario scenario) throws Exception {
        try (FaultProxy tracker = delayed(direct.tracker());
                FaultProxy storage = delayed(direct.storage())) {
            scenario.run(Servers.of(tracker.address(), direct.storage().toString(), storage.address()));
        }
    }

    private static FaultProxy delayed(ServerAddress server) {
        FaultProxy proxy = FaultProxy.to(server.host(), server.port());
        proxy.setRoundTrip(Duration.ofMillis(1));
        return proxy;
    }
}
