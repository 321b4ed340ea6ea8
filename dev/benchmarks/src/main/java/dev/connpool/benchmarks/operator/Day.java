package dev.connpool.benchmarks.operator;

import static java.util.stream.Collectors.joining;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.StorageInfo;
import dev.connpool.test.FastDfsDaemons;
import dev.connpool.test.FastDfsDaemons.Daemon;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What the operator does to the cluster. Nodes are shut down in order: a storage that is killed never passes on its last
 * second of changes, whatever the client, so copies could not be compared afterwards.
 */
final class Day {
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    private final FastDfsDaemons cluster;
    private final Set<String> downHosts = ConcurrentHashMap.newKeySet();
    private volatile String event = "calm";
    private volatile boolean draining;

    Day(FastDfsDaemons cluster) {
        this.cluster = cluster;
    }

    String event() {
        return event;
    }

    /** From when a storage is told to stop, until the tracker lists it as active again or no longer lists it. */
    boolean isDown(String host) {
        return downHosts.contains(host);
    }

    /** Which disks have a photo just now, to explain a wrong answer. */
    String whereIs(Photo photo) {
        return cluster.storages().stream()
                .filter(storage -> Files.exists(storage.fileOf(photo.id())))
                .map(storage ->
                        (hostOf(storage).equals(photo.sourceHost()) ? "its source " : "the replica ") + hostOf(storage))
                .collect(joining(", ", "on disk at [", "]"));
    }

    /** Whether applications are to make no changes just now. */
    boolean isDraining() {
        return draining;
    }

    /** @param midEvent runs a second into each disturbance */
    void run(Runnable midEvent) throws InterruptedException {
        pause(10);

        begin("rolling restart");
        for (Daemon storage : cluster.storages()) {
            restart(storage, 5, midEvent);
        }

        begin("outage");
        restart(cluster.storages().get(0), 60, midEvent);

        begin("tracker restart");
        restart(cluster.trackers().get(0), 5, midEvent);

        begin("retired storage");
        retire(cluster.storages().get(1), midEvent);

        begin("new storage");
        cluster.addStorage();
        pause(1);
        midEvent.run();
        awaitActive();
        pause(20);
    }

    private void begin(String name) {
        System.out.println("Now: " + name);
        event = name;
    }

    private void restart(Daemon node, int seconds, Runnable midEvent) throws InterruptedException {
        stop(node, seconds, midEvent);
        node.start();
        awaitActive();
        downHosts.clear();
        pause(10);
    }

    private void retire(Daemon storage, Runnable midEvent) throws InterruptedException {
        // Whatever it had not passed on would be lost with it.
        draining = true;
        cluster.awaitReplicated();
        stop(storage, 10, () -> {
            draining = false;
            midEvent.run();
        });
        storage.remove();
        downHosts.clear();
        midEvent.run();
        pause(20);
    }

    private void stop(Daemon node, int seconds, Runnable midEvent) throws InterruptedException {
        downHosts.add(hostOf(node));
        node.stop();
        pause(1);
        midEvent.run();
        pause(seconds - 1);
    }

    /** Not the cluster's own method, which starts twenty processes a second. With a long heartbeat this takes a minute. */
    private void awaitActive() throws InterruptedException {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        try (FastDfsClient monitor =
                FastDfsClient.builder().trackers(cluster.trackerAddresses()).build()) {
            while (activeStorages(monitor) < cluster.storages().size()) {
                if (System.nanoTime() - deadline > 0) {
                    throw new IllegalStateException(
                            "The storages did not become active: " + monitor.storages("group1"));
                }
                Thread.sleep(250);
            }
        }
    }

    private static long activeStorages(FastDfsClient monitor) {
        try {
            return monitor.storages("group1").stream()
                    .filter(storage -> storage.status() == StorageInfo.Status.ACTIVE)
                    .count();
        } catch (FastDfsException trackerIsStarting) {
            return 0;
        }
    }

    private static String hostOf(Daemon node) {
        return node.address().replaceFirst(":.*", "");
    }

    private static void pause(int seconds) throws InterruptedException {
        Thread.sleep(seconds * 1000L);
    }
}
