package dev.connpool.fastdfs.internal.routing;

import dev.connpool.core.CallObserver;
import dev.connpool.core.PoolException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.internal.protocol.Connections;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.FileNames;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import java.io.IOException;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Set;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * Follows this client's deletes to the replicas. A storage that stops keeps its last second's deletes for the whole outage,
 * and one that crashes for good. So once a delete should have arrived, or its storage is down, each copy is looked for and
 * deleted from here. Only an ordinary file is safe for that, since its name never comes back.
 */
public final class RecentDeletes {
    private static final long KEPT = TimeUnit.MINUTES.toNanos(2);

    /** So that a bulk delete holds up neither the replicas nor the client's other work in the background. */
    private static final long LONGEST_RUN = TimeUnit.MILLISECONDS.toNanos(250);

    /** A copy is read before it is deleted. */
    private static final long LARGEST_FILE = 64 << 20;

    private final Router router;
    private final Connections connections;

    /** The newest first. */
    private final Deque<Copy> copies = new LinkedBlockingDeque<>(2 * RecentChanges.CAPACITY);

    private record Copy(FileId id, Route replica, Route deleter, long deletedAt) {}

    RecentDeletes(Router router, Connections connections) {
        this.router = router;
        this.connections = connections;
    }

    void add(Ownership file, Member deleter) {
        boolean isFollowed = file.id().kind() == FileId.Kind.ORDINARY && FileNames.size(file.id()) <= LARGEST_FILE;
        for (Member other : file.members()) {
            if (isFollowed && !other.equals(deleter)) {
                Copy copy = new Copy(file.id(), other.route(), deleter.route(), connections.scheduler.nanoTime());
                while (!copies.offerFirst(copy)) {
                    copies.pollLast();
                }
            }
        }
    }

    boolean isEmpty() {
        return copies.isEmpty();
    }

    /** Whether a storage is down whose deletes may not have arrived. */
    public boolean isAnyStranded() {
        return copies.stream().anyMatch(this::isStranded);
    }

    /** Deletes the copies that are overdue. Those on a replica that fails are kept for a later run. */
    public void finish(BooleanSupplier isCancelled) {
        long now = connections.scheduler.nanoTime();
        copies.removeIf(copy -> now - copy.deletedAt() > KEPT);
        Set<Route> failed = new HashSet<>();
        Iterator<Copy> each = copies.iterator();
        while (each.hasNext() && connections.scheduler.nanoTime() - now < LONGEST_RUN && !isCancelled.getAsBoolean()) {
            Copy copy = each.next();
            boolean isDue = now - copy.deletedAt() >= Copies.USUAL_LAG.toNanos() || isStranded(copy);
            if (isDue && !failed.contains(copy.replica())) {
                if (connections.isUsable(copy.replica().address()) && delete(copy)) {
                    each.remove();
                } else {
                    failed.add(copy.replica());
                }
            }
        }
    }

    private boolean isStranded(Copy copy) {
        return !connections.isUsable(copy.deleter().address());
    }

    /** Tells whether the replica answered. Its usual answer is "not found". */
    private boolean delete(Copy copy) {
        OperationContext call = new OperationContext("delete", copy.id(), CallObserver.Call.NONE);
        try {
            return router.only(call, copy.replica(), true).ask(connection -> {
                connection.useShortTimeout().storage().deleteOrdinaryCopy(copy.id());
                return true;
            });
        } catch (IOException | PoolException e) {
            return e instanceof ErrorStatusException;
        }
    }
}
