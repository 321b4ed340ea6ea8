package dev.connpool.benchmarks.ssdb;

import dev.connpool.core.PoolSettings;
import dev.connpool.core.ServerAddress;
import dev.connpool.ssdb.SsdbClient;
import dev.connpool.test.FaultProxy;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;

/** Runs on a real SSDB without a password, writes under a prefix of its own, and removes what it wrote. */
public final class Main {
    static final String PREFIX = "b" + UUID.randomUUID().toString().substring(0, 8) + ":";

    private static final List<String> PARTS =
            List.of("single", "contended", "distant", "batch", "operations", "distant-operations");

    private static final int ROUNDS = Integer.getInteger("rounds", 15);
    private static final int THREADS = Integer.getInteger("threads", 64);
    private static final int CONNECTIONS = 16;

    private Main() {}

    /** Takes the server's address, and then the parts to run, by default all. */
    public static void main(String[] arguments) throws Exception {
        List<String> parts = arguments.length > 1 ? List.of(arguments).subList(1, arguments.length) : PARTS;
        if (arguments.length == 0 || !PARTS.containsAll(parts)) {
            System.err.println("usage: dev/benchmarks/run ssdb HOST:PORT " + PARTS);
            System.exit(2);
        }
        ServerAddress address = ServerAddress.parse("address", arguments[0], 8888);
        try (SsdbClient ours = connect(address);
                Peers peers = new Peers(ours, address, ROUNDS)) {
            for (String part : parts) {
                switch (part) {
                    case "single" -> peers.singleCalls("loopback", 1);
                    case "contended" -> peers.singleCalls("loopback", THREADS);
                    case "distant" -> distant(address);
                    case "batch" -> peers.batches();
                    case "operations" -> {
                        Operations.warmUp(ours, address);
                        Operations.run("loopback", ours, address);
                    }
                    default -> {
                        Operations.warmUp(ours, address);
                        distantOperations(address);
                    }
                }
            }
        }
    }

    /** Many threads, with each of the round trips that {@code -Drtt} lists in milliseconds. */
    private static void distant(ServerAddress server) throws Exception {
        try (FaultProxy proxy = FaultProxy.to(server.host(), server.port())) {
            ServerAddress address = ServerAddress.parse("proxy", proxy.address(), 0);
            try (SsdbClient ours = connect(address);
                    Peers peers = new Peers(ours, address, ROUNDS)) {
                for (String millis : System.getProperty("rtt", "1,2,10").split(",", -1)) {
                    proxy.setRoundTrip(Duration.ofMillis(Long.parseLong(millis)));
                    peers.singleCalls(millis + " ms round trip", THREADS);
                }
            }
        }
    }

    private static void distantOperations(ServerAddress server) throws IOException {
        try (FaultProxy proxy = FaultProxy.to(server.host(), server.port())) {
            ServerAddress address = ServerAddress.parse("proxy", proxy.address(), 0);
            proxy.setRoundTrip(Duration.ofMillis(1));
            try (SsdbClient ours = connect(address)) {
                Operations.run("1 ms round trip", ours, address);
            }
        }
    }

    private static SsdbClient connect(ServerAddress address) {
        return SsdbClient.builder()
                .address(address.toString())
                .pool(PoolSettings.builder()
                        .maxActive(CONNECTIONS)
                        .required(true)
                        .build())
                .build();
    }
}
