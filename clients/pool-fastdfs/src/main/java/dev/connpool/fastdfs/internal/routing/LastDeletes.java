package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.CallObserver;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.internal.protocol.Connections;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Finishes the deletes that a storage took just before it went down. It passes its changes on a second later, so the replicas
 * would serve those files to other clients for the whole outage, and after a crash for good.
 *
 * <p>The storage is therefore pinged until it has had that time. If it fails, the replicas' copies are deleted from here.
 */
final class LastDeletes {
    private static final int CHECKS = 4;
    private static final long PERIOD = Copies.USUAL_LAG.toNanos() / CHECKS;

    private final Router router;
    private final TopologyRefresher background;

    // Guarded by this.
    private final List<Delete> watched = new ArrayList<>();
    private boolean isScheduled;

    private record Delete(Ownership file, Member storage, int checksLeft) {}

    LastDeletes(Router router, TopologyRefresher background) {
        this.router = router;
        this.background = background;
    }

    /** Only for an ordinary file, whose name never comes back. */
    void watch(Ownership file, Member storage) {
        if (file.id().kind() == FileId.Kind.ORDINARY && file.members().size() > 1) {
            // The first check may come at once.
            add(new Delete(file, storage, CHECKS + 1));
        }
    }

    private synchronized void add(Delete delete) {
        watched.add(delete);
        if (!isScheduled) {
            router.connections.scheduler.schedule(this::checkInBackground, PERIOD);
            isScheduled = true;
        }
    }

    private void checkInBackground() {
        List<Delete> due;
        synchronized (this) {
            due = List.copyOf(watched);
            watched.clear();
            isScheduled = false;
        }
        CompletableFuture<Void> unused = background.runUnlessPaused(() -> check(due));
    }

    private void check(List<Delete> due) {
        OperationContext call = new OperationContext("delete", null, CallObserver.Call.NONE);
        Map<Route, Boolean> isUp = new HashMap<>();
        for (Delete delete : due) {
            if (!isUp.computeIfAbsent(delete.storage().route(), storage -> answers(call, storage))) {
                router.copies(call, delete.file(), delete.file().id()).deleteAllBut(delete.storage());
            } else if (delete.checksLeft() > 1) {
                add(new Delete(delete.file(), delete.storage(), delete.checksLeft() - 1));
            }
        }
    }

    private boolean answers(OperationContext call, Route storage) {
        try {
            router.ping(call, storage);
            return true;
        } catch (IOException e) {
            return e instanceof Connections.Busy && router.connections.isUsable(storage.address());
        }
    }
}
