package dev.connpool.fastdfs;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.connpool.test.EmbeddedFastDfs;
import dev.connpool.test.FastDfsDaemons;
import dev.connpool.test.FastDfsDaemons.Daemon;
import dev.connpool.test.FastDfsNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One view of an embedded or a real cluster, so that the same tests run on both. */
record TestCluster(
        List<Node> trackers,
        List<Node> storages,
        Runnable awaitActive,
        Function<FileId, Path> firstCopy,
        LongSupplier fileCount) {

    private static final Map<List<Object>, TestCluster> STARTED = new HashMap<>();

    enum Variant {
        EMBEDDED(Map.of()),
        EMBEDDED_WIDE(Map.of()),
        REAL(Map.of()),
        /** Servers before 6.15 ignore the setting. */
        REAL_WIDE(Map.of("response_ip_addr_size", "IPv6")),
        REAL_IDS(Map.of("use_storage_id", "true")),
        REAL_TRUNK(Map.of("use_trunk_file", "true", "slot_max_size", "1MB", "trunk_file_size", "16MB"));

        @SuppressWarnings("ImmutableEnumChecker")
        final Map<String, String> settings;

        Variant(Map<String, String> settings) {
            this.settings = settings;
        }

        boolean isReal() {
            return name().startsWith("REAL");
        }
    }

    record Node(String address, Runnable kill, Runnable start, Runnable freeze, Runnable thaw) {
        static Node of(FastDfsNode node) {
            return new Node(node.address(), node::stop, node::start, node::freeze, node::thaw);
        }

        static Node of(Daemon node) {
            return new Node(node.address(), node::kill, node::start, node::freeze, node::thaw);
        }

        String host() {
            return address.substring(0, address.indexOf(':'));
        }

        int port() {
            return Integer.parseInt(address.substring(address.indexOf(':') + 1));
        }
    }

    /** A cluster that lives as long as the JVM, with every node up. */
    static TestCluster shared(Variant variant, int trackers, int storages) {
        assumeTrue(
                !variant.isReal() || FastDfsDaemons.isInstalled(), "fdfs_trackerd and fdfs_storaged are not on PATH");
        return STARTED.computeIfAbsent(
                List.of(variant, trackers, storages),
                key -> variant.isReal()
                        ? real(variant.settings, trackers, storages)
                        : embedded(variant, trackers, storages));
    }

    static TestCluster real(Map<String, String> settings, int trackers, int storages) {
        FastDfsDaemons daemons = daemons(settings, trackers, storages);
        // A trunk server is elected a moment after the storages are active.
        try (FastDfsClient files =
                FastDfsClient.builder().trackers(daemons.trackerAddresses()).build()) {
            await().atMost(Duration.ofSeconds(60))
                    .pollDelay(Duration.ZERO)
                    .ignoreException(FastDfsException.Unavailable.class)
                    .untilAsserted(() -> files.delete(files.upload(new byte[1], "")));
        }
        Path data = daemons.storages().get(0).folder().resolve("data");
        return new TestCluster(
                daemons.trackers().stream().map(Node::of).toList(),
                daemons.storages().stream().map(Node::of).toList(),
                daemons::awaitActive,
                id -> data.resolve(id.path().substring("M00/".length())),
                () -> countFiles(data));
    }

    private static int nets;

    /** Each cluster has its own addresses, from 127.0.20 on. Builds that run at once each need their own -Dnet. */
    static FastDfsDaemons daemons(Map<String, String> settings, int trackers, int storages) {
        assumeTrue(FastDfsDaemons.isInstalled(), "fdfs_trackerd and fdfs_storaged are not on PATH");
        String net = System.getProperty("net", "127.0") + "." + (20 + nets++);
        return FastDfsDaemons.start(folder(), net, trackers, storages, settings);
    }

    private static TestCluster embedded(Variant variant, int trackers, int storages) {
        EmbeddedFastDfs.Builder builder =
                EmbeddedFastDfs.builder().folder(folder()).trackers(trackers).storages(storages);
        EmbeddedFastDfs server = (variant == Variant.EMBEDDED_WIDE ? builder.wideAddresses() : builder).start();
        return new TestCluster(
                server.trackers().stream().map(Node::of).toList(),
                server.storages().stream().map(Node::of).toList(),
                () -> {},
                id -> server.folder().resolve(id.toString()),
                () -> server.fileIds().size());
    }

    FastDfsClientBuilder client() {
        return FastDfsClient.builder()
                .trackers(trackers.stream().map(Node::address).collect(Collectors.joining(",")));
    }

    void heal() {
        for (Node node : Stream.concat(trackers.stream(), storages.stream()).toList()) {
            node.thaw().run();
            node.start().run();
        }
        awaitActive.run();
    }

    private static Path folder() {
        try {
            return Files.createTempDirectory(Files.createDirectories(Path.of("target", "clusters")), "c");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static long countFiles(Path data) {
        try (Stream<Path> files = Files.walk(data)) {
            return files.filter(file -> data.relativize(file).toString().matches("\\w\\w/\\w\\w/[\\w.-]{27,}(?<!-m)"))
                    .count();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
