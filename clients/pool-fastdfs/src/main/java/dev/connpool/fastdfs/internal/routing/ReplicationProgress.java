package dev.connpool.fastdfs.internal.routing;

import dev.connpool.fastdfs.StorageInfo;
import dev.connpool.fastdfs.StorageInfo.Status;
import dev.connpool.fastdfs.internal.routing.Trackers.Listing;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Which replicas have received the last change that a storage reported, as far as the trackers' listings show.
 *
 * <p>A listing has no position for each pair of storages, only a replica's oldest position over the active ones, and the
 * time of the last change that it received from any. Both move on with the group's other changes once the storage is
 * down, so what they have shown is remembered.
 */
final class ReplicationProgress {
    /** A storage writes its log once a second and then passes it on, and all these times are in whole seconds. */
    private static final long USUAL_LAG_SECONDS = 2;

    /** A storage dates its last change by a clock that ticks once a second, but an append's log entry by the file. */
    private static final long CLOCK_TICK_SECONDS = 1;

    /** The sender's last change, when the replica was seen to have it. */
    private final Map<Pair, Instant> received = new ConcurrentHashMap<>();

    private record Pair(String group, String sender, String replica, Instant replicaJoined) {
        Pair(Listing listing, StorageInfo sender, StorageInfo replica) {
            this(listing.group(), sender.id(), replica.id(), replica.joined());
        }
    }

    void note(Listing listing) {
        List<StorageInfo> members = listing.members();
        for (StorageInfo sender : members) {
            for (StorageInfo replica : members) {
                Pair pair = new Pair(listing, sender, replica);
                long ahead = ChronoUnit.SECONDS.between(sender.lastChange(), replica.syncedUntil());
                if (ahead > CLOCK_TICK_SECONDS && sender.status() == Status.ACTIVE) {
                    // The sender has made changes that it has not reported yet.
                    received.remove(pair);
                } else if ((ahead >= 0 && ahead <= CLOCK_TICK_SECONDS)
                        || receivedLatestChange(members, sender, replica)) {
                    received.put(pair, sender.lastChange());
                }
            }
        }
    }

    /** A storage that was still taking changes at its last heartbeat has probably taken more, so no replica counts. */
    boolean hasCaughtUp(Listing listing, StorageInfo replica, StorageInfo sender) {
        Instant change = sender.lastChange();
        return sender.lastHeartbeat().isAfter(change.plusSeconds(USUAL_LAG_SECONDS))
                && change.equals(received.get(new Pair(listing, sender, replica)));
    }

    /** Whether the sender's last change is the latest that the replica had coming, and something arrived just then. */
    private static boolean receivedLatestChange(List<StorageInfo> members, StorageInfo sender, StorageInfo replica) {
        Instant change = sender.lastChange();
        return !replica.lastReceived().isBefore(change)
                && !replica.lastReceived().isAfter(change.plusSeconds(USUAL_LAG_SECONDS))
                && members.stream()
                        .filter(other -> !other.equals(sender) && !other.equals(replica))
                        .allMatch(other -> other.lastChange().isBefore(change));
    }
}
