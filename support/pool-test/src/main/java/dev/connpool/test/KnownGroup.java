package dev.connpool.test;

import dev.connpool.test.EmbeddedStorage.Listing;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * A group as one tracker sees it: only the storages that have registered there.
 *
 * @param unreported those that have not reported since it restarted
 * @param dropped the old addresses from before that, which it does not save
 */
record KnownGroup(Group group, List<EmbeddedStorage> storages, Set<EmbeddedStorage> unreported, Set<Listing> dropped) {
    List<EmbeddedStorage> active() {
        return storages.stream()
                .filter(storage -> storage.isActive() && !unreported.contains(storage))
                .toList();
    }

    List<EmbeddedStorage> writable() {
        return active().stream().filter(EmbeddedStorage::isWritable).toList();
    }

    /** Each storage holds every file, so a group has as much space as its fullest. */
    boolean hasSpace() {
        return active().stream().noneMatch(EmbeddedStorage::isFull);
    }

    List<Listing> listings() {
        List<Listing> listings = new ArrayList<>();
        for (EmbeddedStorage storage : storages) {
            listings.addAll(storage.formerListings());
            StorageStatus status = unreported.contains(storage) ? StorageStatus.OFFLINE : storage.status();
            listings.add(new Listing(storage, storage.id(), storage.advertised(), status));
        }
        listings.removeAll(dropped);
        return listings;
    }
}
