package dev.connpool.test;

/** The states in which an embedded tracker lists a storage, with their numbers on the wire. */
enum StorageStatus {
    WAIT_SYNC(1),
    IP_CHANGED(3),
    DELETED(4),
    OFFLINE(5),
    ACTIVE(7);

    final int code;

    StorageStatus(int code) {
        this.code = code;
    }
}
