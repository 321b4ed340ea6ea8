package dev.connpool.test;

import java.util.List;

/** A group as one tracker sees it: only the storages that have registered there. */
record KnownGroup(Group group, List<EmbeddedStorage> storages) {
    List<EmbeddedStorage> active() {
        return storages.stream().filter(EmbeddedStorage::isActive).toList();
    }

    List<EmbeddedStorage> writable() {
        return active().stream().filter(EmbeddedStorage::isWritable).toList();
    }

    /** Each storage holds every file, so a group has as much space as its fullest. */
    boolean hasSpace() {
        return active().stream().noneMatch(EmbeddedStorage::isFull);
    }

    List<EmbeddedStorage.Listing> listings() {
        return storages.stream().flatMap(storage -> storage.listings().stream()).toList();
    }
}
