package dev.connpool.benchmarks.ssdb;

import dev.connpool.core.PoolSettings;
import dev.connpool.core.ServerAddress;
import dev.connpool.ssdb.SsdbClient;
import java.util.List;
import java.util.UUID;

/** Runs on a real SSDB without a password, writes under a prefix of its own, and removes what it wrote. */
public final class Main {
    static final int CONNECTIONS = 10;
    static final String PREFIX = "b" + UUID.randomUUID().toString().substring(0, 8) + ":";

    private static final List<String> PARTS = List.of("single", "contended", "batch", "operations");

    private Main() {}

    /** Takes the server's address, and then the parts to run, by default all. */
    public static void main(String[] arguments) throws Exception {
        List<String> parts = arguments.length > 1 ? List.of(arguments).subList(1, arguments.length) : PARTS;
        if (arguments.length == 0 || !PARTS.containsAll(parts)) {
            System.err.println("usage: benchmarks/run ssdb HOST:PORT " + PARTS);
            System.exit(2);
        }
        ServerAddress address = ServerAddress.parse("address", arguments[0], 8888);
        PoolSettings pool =
                PoolSettings.builder().maxActive(CONNECTIONS).required(true).build();
        try (SsdbClient ours =
                        SsdbClient.builder().address(arguments[0]).pool(pool).build();
                Peers peers = new Peers(ours, address, Integer.getInteger("rounds", 15));
                Operations operations = new Operations(ours, address)) {
            for (String part : parts) {
                switch (part) {
                    case "single" -> peers.singleCalls(1);
                    case "contended" -> peers.singleCalls(Integer.getInteger("threads", 50));
                    case "batch" -> peers.batches();
                    default -> operations.run();
                }
            }
        }
    }
}
