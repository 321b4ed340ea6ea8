package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.CallObserver;
import dev.connpool.core.KeyedPool;
import dev.connpool.core.Scheduler;
import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.ServerHealth;
import dev.connpool.fastdfs.ServerHealth.Role;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.protocol.Reports;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Keeps health true without traffic. It asks the trackers which storages there are, and keeps a pool for each;
 * the pools then watch their servers by themselves. Its checks also run {@link RecentDeletes}.
 */
public final class TopologyRefresher {
    private static final long PERIOD = TimeUnit.SECONDS.toNanos(1);

    private static final System.Logger LOG = System.getLogger(FastDfsClient.class.getName());

    private final Groups groups;
    private final RecentDeletes deletes;
    private final List<ServerAddress> trackers;
    private final KeyedPool<ServerAddress, ?> pools;
    private final Scheduler scheduler;
    private volatile List<ServerAddress> watched;
    private volatile long lastRun;

    /** Null while paused. Guarded by this, like {@link #latest}. */
    private Scheduler.@Nullable Timer nextCheck;

    /** Each refresh waits for the one before it. */
    private CompletableFuture<Void> latest = CompletableFuture.completedFuture(null);

    public TopologyRefresher(Router router, List<ServerAddress> trackers) {
        this.groups = router.groups;
        this.deletes = router.deletes;
        this.trackers = trackers;
        this.watched = trackers;
        this.pools = router.connections.pools;
        this.scheduler = router.connections.scheduler;
    }

    /** Starts the checks, which refresh once in each {@code keepalive}, and every time while the client is unavailable. */
    public synchronized void resume() {
        if (nextCheck == null) {
            nextCheck = scheduler.schedule(this::check, PERIOD);
        }
    }

    /** Stops the checks. The future completes when a refresh in progress has ended. */
    public synchronized CompletableFuture<Void> pause() {
        if (nextCheck != null) {
            nextCheck.cancel();
            nextCheck = null;
        }
        return latest.copy();
    }

    public synchronized boolean isPaused() {
        return nextCheck == null;
    }

    /** Refreshes on a worker, unless paused. The future completes when the storages have their connections. */
    public CompletableFuture<Void> refresh() {
        return runUnlessPaused(this::run);
    }

    private synchronized CompletableFuture<Void> runUnlessPaused(Runnable task) {
        if (!isPaused()) {
            latest = latest.thenRunAsync(task, scheduler::execute).exceptionally(failure -> {
                // The pools have already warned of any server that is down.
                LOG.log(Level.DEBUG, "A check of the FastDFS storages has failed", failure);
                return null;
            });
        }
        return latest.copy();
    }

    private synchronized void check() {
        if (nextCheck == null) {
            return;
        }
        // After a pause and a resumption during this check, another is scheduled already.
        nextCheck.cancel();
        nextCheck = scheduler.schedule(this::check, PERIOD);
        // Asking counts as demand. Without it, a pool would look for its dead server ever less often.
        watched.forEach(pools::isAvailable);
        boolean isDue = scheduler.nanoTime() - lastRun
                >= TimeUnit.NANOSECONDS.convert(pools.settings().keepalive());
        boolean isFree = latest.isDone();
        if (isFree && !deletes.isEmpty()) {
            CompletableFuture<Void> unused = runUnlessPaused(() -> deletes.finish(this::isPaused));
        }
        if (isFree && (isDue || !isAvailable())) {
            CompletableFuture<Void> unused = refresh();
        }
    }

    public boolean isAvailable() {
        List<ServerHealth> servers = servers();
        return servers.stream().anyMatch(server -> server.available() && server.role() == Role.TRACKER)
                && servers.stream().anyMatch(server -> server.available() && server.role() == Role.STORAGE);
    }

    public List<ServerHealth> servers() {
        Map<String, Boolean> available = new LinkedHashMap<>();
        watched.forEach(server -> available.put(server.toString(), false));
        pools.pools().forEach(pool -> available.put(pool.server(), pool.isAvailable()));
        List<ServerHealth> servers = new ArrayList<>();
        // The trackers come first.
        available.forEach((server, isUp) -> servers.add(new Reports.ServerReport(
                servers.size() < trackers.size() ? Role.TRACKER : Role.STORAGE, server, isUp)));
        return List.copyOf(servers);
    }

    private void run() {
        if (isPaused() || trackers.stream().noneMatch(pools::isAvailable)) {
            return;
        }
        OperationContext call = new OperationContext("topology", null, CallObserver.Call.NONE);
        List<ServerAddress> servers = new ArrayList<>(trackers);
        try {
            groups.trackers.refreshSettings(call);
            groups.listAll(call).forEach(member -> servers.add(member.route().address()));
        } catch (IOException e) {
            throw call.typed(e);
        }
        watched = servers;
        pools.keep(servers);
        lastRun = scheduler.nanoTime();
    }
}
