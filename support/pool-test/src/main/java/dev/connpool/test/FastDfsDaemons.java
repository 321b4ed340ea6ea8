package dev.connpool.test;

import static dev.connpool.test.DaemonProcess.await;
import static dev.connpool.test.DaemonProcess.awaitSteady;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A cluster of real FastDFS daemons from PATH, on Linux's loopback addresses, with the faults of a real one. */
public final class FastDfsDaemons implements AutoCloseable {
    private static final String GROUP = "group1";
    private static final String TRACKER = "fdfs_trackerd";
    private static final String STORAGE = "fdfs_storaged";
    private static final int FIRST_STORAGE_ID = 100_001;

    /** A storage writes its log to disk once a second, and only then passes the changes on. */
    private static final Duration LOG_SETTLES = Duration.ofMillis(2200);

    private final List<Daemon> trackers = new ArrayList<>();
    private final List<Daemon> storages = new CopyOnWriteArrayList<>();
    private final Thread killAtExit = new Thread(this::killAll);
    private final Path home;
    private final String net;
    private final Map<String, String> settings;
    private int lastHost = 10;
    private int lastStorage;

    private FastDfsDaemons(Path home, String net, Map<String, String> settings) {
        this.home = home;
        this.net = net;
        this.settings = Map.copyOf(settings);
    }

    /** Whether {@code fdfs_trackerd}, {@code fdfs_storaged} and {@code fdfs_monitor} are on PATH. */
    public static boolean isInstalled() {
        return Stream.of(TRACKER, STORAGE, "fdfs_monitor")
                .allMatch(program -> DaemonProcess.onPath(program).isPresent());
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
        FastDfsDaemons cluster = new FastDfsDaemons(folder, net, settings);
        for (int i = 1; i <= trackers; i++) {
            cluster.trackers.add(cluster.new Daemon(TRACKER, folder.resolve("tracker" + i), net + "." + i, 22122, 0));
        }
        for (int i = 0; i < storages; i++) {
            cluster.newStorage();
        }
        Runtime.getRuntime().addShutdownHook(cluster.killAtExit);
        try {
            cluster.trackers.forEach(Daemon::start);
            for (Daemon storage : cluster.storages) {
                // Storages that first join several trackers at the same moment can wait for their first sync for ever.
                if (trackers > 1) {
                    cluster.awaitActive();
                }
                storage.start();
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

    /** All storages that were not removed. */
    public List<Daemon> storages() {
        return List.copyOf(storages);
    }

    /** Starts a further storage, which the others then fill. With storage ids, every running node restarts. */
    public Daemon addStorage() {
        Daemon storage = newStorage();
        if (usesIds()) {
            reloadIds();
        }
        storage.start();
        return storage;
    }

    /** Waits until every running tracker has just the running storages active. No tracker may be frozen. */
    public void awaitActive() {
        long running = running(storages).size();
        for (Daemon tracker : running(trackers)) {
            await(
                    running + " active storages at " + tracker,
                    () -> tracker.monitor()
                                    .lines()
                                    .filter(line -> line.endsWith(" ACTIVE"))
                                    .count()
                            == running);
        }
    }

    /** Waits until every running storage has replayed its whole log on every other, which takes at least 2 s. */
    public void awaitReplicated() {
        awaitSteady("replication", LOG_SETTLES, () -> {
            List<Long> lengths = new ArrayList<>();
            for (Daemon source : running(storages)) {
                Binlog log = new Binlog(source.folder);
                long length = log.length();
                for (Daemon replica : running(storages)) {
                    if (!replica.equals(source) && log.replayedOn(replica.markName()) != length) {
                        return null;
                    }
                }
                lengths.add(length);
            }
            return lengths;
        });
    }

    /** Whether {@link Daemon#setReadOnly} works, which takes FastDFS 6.13 and {@code use_storage_id = true}. */
    public boolean supportsReadOnly() {
        try {
            return usesIds() && running(trackers).get(0).monitor().contains("writable server count");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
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

    private static List<Daemon> running(List<Daemon> nodes) {
        return nodes.stream().filter(Daemon::isRunning).toList();
    }

    private Daemon newStorage() {
        int id = FIRST_STORAGE_ID + lastStorage++;
        Daemon storage = new Daemon(STORAGE, home.resolve("storage" + lastStorage), newHost(), 23000, id);
        storages.add(storage);
        return storage;
    }

    private String newHost() {
        return net + "." + ++lastHost;
    }

    private boolean usesIds() {
        return "true".equals(settings.get("use_storage_id"));
    }

    /** Every node reads the list of storage ids once, at its start. */
    private void reloadIds() {
        List<Daemon> up = running(nodes());
        running(storages).forEach(Daemon::stop);
        running(trackers).forEach(Daemon::stop);
        up.forEach(Daemon::start);
    }

    private void configure(Daemon node) throws IOException {
        Map<String, Object> all = new LinkedHashMap<>(
                Map.of("base_path", node.folder, "bind_addr", node.host, "port", node.port, "max_connections", 1024));
        all.putAll(Map.of("store_lookup", 2, "reserved_storage_space", "1%", "storage_ids_filename", "ids"));
        all.putAll(Map.of("group_name", GROUP, "heart_beat_interval", 1, "subdir_count_per_path", 8));
        all.putAll(Map.of("buff_size", "256KB", "thread_stack_size", "512KB", "id_type_in_filename", "id"));
        // As in the shipped settings. Left unset, a file would take a minute to reach its replicas.
        all.putAll(Map.of("sync_binlog_buff_interval", 1, "sync_wait_msec", 10));
        all.putAll(settings);
        List<String> lines = new ArrayList<>();
        all.forEach((name, value) -> lines.add(name + " = " + value));
        trackers.forEach(tracker -> lines.add("tracker_server = " + tracker.address()));
        Files.createDirectories(node.folder);
        Files.write(node.folder.resolve("conf"), lines);
        Files.write(
                node.folder.resolve("ids"),
                storages.stream().map(Daemon::idLine).toList());
        Files.write(
                node.folder.resolve("client.conf"),
                List.of("base_path = " + node.folder, "tracker_server = " + node.address()));
    }

    /** One tracker or storage. The methods that show its copies do not see into trunk files. */
    public final class Daemon implements StorageCopies {
        private final String program;
        private final Path folder;
        private final int port;
        private final int id;
        private final Disk disk;
        private volatile String host;
        private volatile boolean readOnly;
        private volatile @Nullable DaemonProcess process;

        private Daemon(String program, Path folder, String host, int port, int id) {
            this.program = program;
            this.folder = folder.toAbsolutePath();
            this.host = host;
            this.port = port;
            this.id = id;
            this.disk = new Disk(GROUP, this.folder.resolve("data"));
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

        /** Starts it unless it is running or removed, and waits until it listens. */
        public void start() {
            if (isRunning() || !nodes().contains(this)) {
                return;
            }
            try {
                configure(this);
                forgetFirstSync();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            process = DaemonProcess.start(program, folder, host, port);
        }

        /**
         * Kills it as a crash would, and waits until its port is closed. A storage loses the last second of its log, so
         * the changes of that second never reach the other storages.
         */
        public void kill() {
            DaemonProcess running = process;
            process = null;
            if (running != null) {
                running.kill();
            }
        }

        /** Shuts it down in order, with its log written out, and waits until it has ended. */
        public void stop() {
            DaemonProcess running = process;
            if (running != null) {
                running.terminate();
                process = null;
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

        /** Makes trackers send no upload or update to this storage. It restarts every running node, as that needs. */
        public void setReadOnly(boolean readOnly) {
            requireRole(STORAGE);
            if (this.readOnly != readOnly) {
                if (!supportsReadOnly()) {
                    throw new IllegalStateException("A read-only storage needs FastDFS 6.13 and use_storage_id = true");
                }
                this.readOnly = readOnly;
                reloadIds();
            }
        }

        /** Restarts this storage on a new IP address, with its files. With storage ids, every running node restarts. */
        public void changeAddress() {
            requireRole(STORAGE);
            stop();
            awaitActive();
            host = newHost();
            if (usesIds()) {
                reloadIds();
            }
            start();
        }

        /** Restarts this storage with an empty data folder, so that it waits to be filled. The others restart first. */
        public void rebuild() {
            unregister();
            // A storage that has seen another deleted does not always notice its return, and then never fills it.
            List<Daemon> others = running(storages);
            others.forEach(Daemon::stop);
            others.forEach(Daemon::start);
            awaitActive();
            erase();
            start();
        }

        /** Kills this storage for good, and deletes it from the running trackers' lists. */
        public void remove() {
            unregister();
            storages.remove(this);
        }

        /** Restarts this tracker with an empty data folder. The storages register again by themselves. */
        public void wipe() {
            requireRole(TRACKER);
            kill();
            erase();
            start();
        }

        @Override
        public List<String> fileIds() {
            return disk.fileIds();
        }

        @Override
        public Path fileOf(String fileId) {
            return disk.pathOfId(fileId);
        }

        private void unregister() {
            requireRole(STORAGE);
            kill();
            awaitActive();
            for (Daemon tracker : running(trackers)) {
                await(
                        tracker + " to delete " + address(),
                        () -> tracker.monitor("delete", GROUP, listedId()).contains("success"));
            }
            // Until the others have dropped their position in their logs, they would carry on from there.
            for (Daemon other : running(storages)) {
                await(other + " to forget " + address(), () -> new Binlog(other.folder).replayedOn(markName()) < 0);
            }
        }

        private void erase() {
            try {
                DataFolder.deleteTree(disk.root());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        private String listedId() {
            return usesIds() ? Integer.toString(id) : host;
        }

        private String markName() {
            return usesIds() ? listedId() : host + "_" + port;
        }

        private String idLine() {
            return id + " " + GROUP + " " + host + (readOnly ? " rw=read" : "");
        }

        private String monitor(String... arguments) throws IOException {
            Stream<String> command =
                    Stream.of("fdfs_monitor", folder.resolve("client.conf").toString());
            return DaemonProcess.run(
                    Stream.concat(command, Stream.of(arguments)).toArray(String[]::new));
        }

        private void requireRole(String wanted) {
            if (!program.equals(wanted)) {
                throw new IllegalStateException("Only " + wanted + " can do this, not " + this);
            }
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
            DaemonProcess running = process;
            if (running != null) {
                running.signal(name);
            }
        }

        @Override
        public String toString() {
            return program + " in " + folder;
        }
    }
}
