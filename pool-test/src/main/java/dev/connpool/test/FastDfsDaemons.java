package dev.connpool.test;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A cluster of real FastDFS daemons from PATH, on Linux's loopback addresses, whose nodes can be killed and frozen. */
public final class FastDfsDaemons implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    private final List<Daemon> trackers = new ArrayList<>();
    private final List<Daemon> storages = new ArrayList<>();
    private final Thread killAtExit = new Thread(this::killAll);

    private FastDfsDaemons() {}

    /** Whether {@code fdfs_trackerd}, {@code fdfs_storaged} and {@code fdfs_monitor} are on PATH. */
    public static boolean isInstalled() {
        String[] path = System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1);
        return Stream.of("fdfs_trackerd", "fdfs_storaged", "fdfs_monitor")
                .allMatch(program -> Arrays.stream(path).anyMatch(dir -> Files.isExecutable(Path.of(dir, program))));
    }

    /**
     * Starts one group, {@code group1}, and waits until every tracker has every storage active.
     *
     * @param folder where the nodes keep their settings, logs and files; it is not removed
     * @param net the first three numbers of their addresses, such as {@code 127.0.20}: a storage refuses 127.0.0.1
     * @param settings added to every node's, such as {@code use_storage_id = true}
     */
    public static FastDfsDaemons start(
            Path folder, String net, int trackers, int storages, Map<String, String> settings) {
        if (!net.matches("127\\.\\d+\\.\\d+") || trackers > 10) {
            throw new IllegalArgumentException("Expected a loopback prefix such as 127.0.20, and at most 10 trackers");
        }
        FastDfsDaemons cluster = new FastDfsDaemons();
        for (int i = 1; i <= trackers; i++) {
            cluster.trackers.add(new Daemon("fdfs_trackerd", folder.resolve("tracker" + i), net + "." + i, 22122));
        }
        for (int i = 1; i <= storages; i++) {
            cluster.storages.add(
                    new Daemon("fdfs_storaged", folder.resolve("storage" + i), net + "." + (10 + i), 23000));
        }
        Runtime.getRuntime().addShutdownHook(cluster.killAtExit);
        try {
            for (Daemon node : cluster.nodes()) {
                cluster.configure(node, settings);
                node.start();
            }
            cluster.awaitActive();
            return cluster;
        } catch (RuntimeException e) {
            cluster.close();
            throw e;
        }
    }

    /** Every tracker's {@code host:port}, with commas between. */
    public String trackerAddresses() {
        return trackers.stream().map(Daemon::address).collect(joining(","));
    }

    /** All trackers. */
    public List<Daemon> trackers() {
        return List.copyOf(trackers);
    }

    /** All storages. */
    public List<Daemon> storages() {
        return List.copyOf(storages);
    }

    /** Waits until every running tracker has just the running storages active. No tracker may be frozen. */
    public void awaitActive() {
        long running = storages.stream().filter(Daemon::isRunning).count();
        for (Daemon tracker : trackers.stream().filter(Daemon::isRunning).toList()) {
            String client = tracker.folder.resolve("client.conf").toString();
            await(
                    running + " active storages at " + tracker,
                    () -> run("fdfs_monitor", client)
                                    .lines()
                                    .filter(line -> line.endsWith(" ACTIVE"))
                                    .count()
                            == running);
        }
    }

    /** Kills every node. */
    @Override
    public void close() {
        killAll();
        Runtime.getRuntime().removeShutdownHook(killAtExit);
    }

    private void killAll() {
        nodes().forEach(Daemon::kill);
    }

    private List<Daemon> nodes() {
        return Stream.concat(trackers.stream(), storages.stream()).toList();
    }

    private void configure(Daemon node, Map<String, String> extra) {
        Map<String, Object> settings = new LinkedHashMap<>(
                Map.of("base_path", node.folder, "bind_addr", node.host, "port", node.port, "max_connections", 1024));
        settings.putAll(Map.of("store_lookup", 2, "reserved_storage_space", "1%", "storage_ids_filename", "ids"));
        settings.putAll(Map.of("group_name", "group1", "heart_beat_interval", 1, "subdir_count_per_path", 8));
        settings.putAll(Map.of("buff_size", "256KB", "thread_stack_size", "512KB", "id_type_in_filename", "id"));
        // As in the shipped settings. Left unset, a file would take a minute to reach its replicas.
        settings.putAll(Map.of("sync_binlog_buff_interval", 1, "sync_wait_msec", 10));
        settings.putAll(extra);
        List<String> lines = new ArrayList<>();
        settings.forEach((name, value) -> lines.add(name + " = " + value));
        trackers.forEach(tracker -> lines.add("tracker_server = " + tracker.address()));
        List<String> ids = new ArrayList<>();
        storages.forEach(storage -> ids.add((100_001 + ids.size()) + " group1 " + storage.host));
        try {
            Files.createDirectories(node.folder);
            Files.write(node.folder.resolve("conf"), lines);
            Files.write(node.folder.resolve("ids"), ids);
            Files.write(
                    node.folder.resolve("client.conf"),
                    List.of("base_path = " + node.folder, "tracker_server = " + node.address()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String run(String... command) throws IOException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        return new String(process.getInputStream().readAllBytes(), UTF_8);
    }

    private static void await(String what, Callable<Boolean> condition) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        try {
            while (!condition.call()) {
                if (System.nanoTime() - deadline > 0) {
                    throw new IOException("not within " + PATIENCE.toSeconds() + " s; see the node's logs");
                }
                Thread.sleep(50);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted while waiting for " + what, e);
        } catch (Exception e) {
            throw new IllegalStateException("Gave up waiting for " + what + ": " + e.getMessage(), e);
        }
    }

    /** One tracker or storage process. */
    public static final class Daemon {
        private final String program;
        private final Path folder;
        private final String host;
        private final int port;
        private volatile @Nullable ProcessHandle process;

        private Daemon(String program, Path folder, String host, int port) {
            this.program = program;
            this.folder = folder.toAbsolutePath();
            this.host = host;
            this.port = port;
        }

        /** Its {@code host:port}. */
        public String address() {
            return host + ":" + port;
        }

        /** Its {@code base_path}. A storage's file {@code M00/x} is {@code data/x} here. */
        public Path folder() {
            return folder;
        }

        /** Whether it was started and not killed. */
        public boolean isRunning() {
            return process != null;
        }

        /** Starts it unless it is running, and waits until it listens. */
        public void start() {
            if (isRunning()) {
                return;
            }
            if (isListening()) {
                throw new IllegalStateException("Something else already listens on " + address());
            }
            Path pidFile = folder.resolve("data/" + program + ".pid");
            try {
                Files.deleteIfExists(pidFile);
                forgetFirstSync();
                new ProcessBuilder(program, folder.resolve("conf").toString(), "start")
                        .redirectErrorStream(true)
                        .redirectOutput(folder.resolve("output").toFile())
                        .start();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            await(this + " to start", () -> Files.exists(pidFile) && Files.size(pidFile) > 0);
            await(this + " to listen", () -> {
                process = ProcessHandle.of(
                                Long.parseLong(Files.readString(pidFile).strip()))
                        .orElseThrow();
                return isListening();
            });
        }

        /** Kills it as a crash would, and waits until its port is closed. */
        public void kill() {
            ProcessHandle running = process;
            process = null;
            if (running != null) {
                running.destroyForcibly();
                await(this + " to end", () -> !isListening());
            }
        }

        /** Stops it in its tracks. Its connections stay open and new ones are accepted, but nothing is answered. */
        public void freeze() {
            signal("STOP");
        }

        /** Lets it go on from where it was frozen. */
        public void thaw() {
            signal("CONT");
        }

        /**
         * A tracker that is killed soon after its first start has saved the storages as still waiting for their first sync,
         * and would keep them so for ever. A longer life or a clean stop would have saved them as merely offline.
         */
        private void forgetFirstSync() throws IOException {
            Path saved = folder.resolve("data/storage_servers_new.dat");
            if (Files.exists(saved)) {
                Files.writeString(
                        saved, Files.readString(saved).replaceAll("(?m)^(?<key>\\s*status=)[012]$", "${key}5"));
            }
        }

        private void signal(String name) {
            ProcessHandle running = process;
            if (running != null) {
                await(
                        this + " to get SIG" + name,
                        () -> run("sh", "-c", "kill -" + name + " " + running.pid())
                                .isEmpty());
            }
        }

        private boolean isListening() {
            try (Socket socket = new Socket(host, port)) {
                return true;
            } catch (IOException refused) {
                return false;
            }
        }

        @Override
        public String toString() {
            return program + " in " + folder;
        }
    }
}
