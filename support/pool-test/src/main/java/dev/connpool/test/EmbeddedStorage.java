package dev.connpool.test;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** A storage server of an {@link EmbeddedFastDfs}. */
public final class EmbeddedStorage extends FastDfsNode implements StorageCopies {
    /** Keeps the id that goes with a new address clear of the other storages' ids. */
    private static final int ID_STEP = 10_000;

    private static final int REPLICATION_SECONDS = 3;

    /** A row of a tracker's list. A storage that has moved has one for each address that it has had. */
    record Listing(EmbeddedStorage storage, int id, InetSocketAddress address, StorageStatus status) {}

    final Replica replica;

    private final Group group;
    private final List<Listing> formerListings = new CopyOnWriteArrayList<>();
    private final int firstId;

    /** Earlier than any file, because a storage starts with every file of the data folder. */
    private volatile long joined = 1;

    private volatile long started;
    private volatile long stopped;
    private volatile String version = "6.16.1";
    private volatile Duration rollbackDelay = Duration.ZERO;
    private volatile boolean full;
    private volatile boolean readOnly;
    private volatile boolean refusesLengthPastEnd;
    private volatile boolean rebuilding;
    private volatile boolean removed;
    private volatile boolean stoppedInReplication;
    private volatile @Nullable InetSocketAddress advertised;

    EmbeddedStorage(int id, Group group, Disk disk, NodeSettings settings) {
        super("embedded-storage-" + id, 0, settings);
        this.firstId = id;
        this.group = group;
        this.replica = new Replica(disk);
    }

    /** The name of this storage's group. */
    public String group() {
        return group.name;
    }

    /**
     * Puts the disk under its reserve, or lifts it above. Uploads to a group with a full storage get
     * status 28 from the tracker, and from this storage when sent to it directly.
     */
    public void setFull(boolean full) {
        this.full = full;
    }

    /** Refuses a download whose length goes past the end of the file, as FastDFS 6.06 does. */
    public void setRefusesLengthPastEnd(boolean refuses) {
        this.refusesLengthPastEnd = refuses;
    }

    /** Leaves the part of a broken append in its file for this long after hanging up, as a busy 6.16 does. */
    public void delayRollbacks(Duration delay) {
        rollbackDelay = delay;
    }

    /** Makes trackers list it with this version in place of 6.16.1. It behaves as before. */
    public void setVersion(String version) {
        this.version = version;
    }

    /** Makes trackers send no upload or update here. The storage itself still takes them. */
    public void setReadOnly(boolean readOnly) {
        this.readOnly = readOnly;
    }

    /** Makes trackers name this address in place of the real one, as happens behind NAT. */
    public void advertise(String host, int port) {
        int addressBytes = settings.addressBytes();
        if (host.length() >= addressBytes) {
            throw new IllegalArgumentException(
                    "\"" + host + "\" does not fit a reply's " + (addressBytes - 1) + " address bytes");
        }
        advertised = InetSocketAddress.createUnresolved(host, port);
    }

    /** Starts a proxy in front of this storage and makes trackers name it. The caller closes it. */
    public FaultProxy behindProxy() {
        FaultProxy proxy = FaultProxy.to(HOST, port());
        advertise(HOST, proxy.port());
        return proxy;
    }

    /** From now on the other storages' changes queue up instead of reaching this one. */
    public void pauseReplication() {
        group.setPaused(this, true);
    }

    /** From now on this storage's changes reach no other, as behind a backlog, until that one resumes replication. */
    public void holdChanges() {
        group.holdChangesOf(this);
    }

    /** Replays the queued changes before it returns, by the real server's rules, and lets later ones through. */
    public void resumeReplication() {
        group.setPaused(this, false);
    }

    /**
     * Restarts on another port and under another id, with its files. As after a new IP address, trackers no longer take
     * it for the source of the files that it stored before, and list its old address as {@code IP_CHANGED}.
     */
    public void changeAddress() {
        stop();
        formerListings.add(new Listing(this, id(), advertised(), StorageStatus.IP_CHANGED));
        advertised = null;
        moveToFreePort();
    }

    /**
     * Restarts with an empty disk, which loses the changes that it had not passed on. It answers requests, but trackers
     * list it as {@code WAIT_SYNC} and send nobody here until {@link #finishRebuild()}.
     */
    public void rebuild() {
        stop();
        synchronized (group) {
            rebuilding = true;
            // A real rebuild takes seconds, so it is later than every file so far.
            joined = group.now() + 1;
            group.erase(this);
        }
        start();
    }

    /** Ends a {@link #rebuild()}, if there is one: copies another storage's files and becomes active. */
    public void finishRebuild() {
        synchronized (group) {
            if (rebuilding) {
                group.fill(this);
                rebuilding = false;
            }
        }
    }

    /** Stops for good, which loses the changes that it had not passed on. Trackers list it as {@code DELETED}. */
    public void remove() {
        removed = true;
        stop();
        group.dropLogOf(this);
    }

    /** Starts listening, on the same port as before. Does nothing if already running, or removed. */
    @Override
    public synchronized void start() {
        if (!removed && !isRunning()) {
            started = group.now();
            super.start();
            if (stoppedInReplication) {
                stoppedInReplication = false;
                group.resendLastChangeOf(this);
            }
        }
    }

    /** Stops before the other storages have confirmed its last change, so it sends that again when it starts. */
    public synchronized void stopInMidReplication() {
        stop();
        stoppedInReplication = true;
    }

    @Override
    public synchronized void stop() {
        if (isRunning()) {
            stopped = group.now();
        }
        super.stop();
    }

    @Override
    public List<String> fileIds() {
        synchronized (group) {
            return disk().fileIds();
        }
    }

    @Override
    public Path fileOf(String fileId) {
        return disk().pathOfId(fileId);
    }

    InetSocketAddress advertised() {
        InetSocketAddress address = advertised;
        return address != null ? address : InetSocketAddress.createUnresolved(HOST, port());
    }

    int id() {
        return firstId + ID_STEP * formerListings.size();
    }

    String version() {
        return version;
    }

    Duration rollbackDelay() {
        return rollbackDelay;
    }

    long joined() {
        return joined;
    }

    long started() {
        return started;
    }

    /** Changes spread at once here, so a storage counts as having outlived its last one by the seconds that a real one needs. */
    long lastHeartbeat() {
        return (isRunning() ? group.now() : stopped) + (stoppedInReplication ? 0 : REPLICATION_SECONDS);
    }

    Disk disk() {
        return replica.disk;
    }

    StorageStatus status() {
        if (removed) {
            return StorageStatus.DELETED;
        }
        return rebuilding ? StorageStatus.WAIT_SYNC : isRunning() ? StorageStatus.ACTIVE : StorageStatus.OFFLINE;
    }

    List<Listing> formerListings() {
        return formerListings;
    }

    boolean isActive() {
        return status() == StorageStatus.ACTIVE;
    }

    boolean isRebuilding() {
        return rebuilding;
    }

    boolean isFull() {
        return full;
    }

    boolean refusesLengthPastEnd() {
        return refusesLengthPastEnd;
    }

    boolean isWritable() {
        return !readOnly;
    }

    @Override
    boolean isTracker() {
        return false;
    }

    @Override
    void answer(Exchange exchange) throws IOException, InterruptedException, Refusal {
        var writes = new StorageWrites(this, group, exchange);
        var reads = new StorageReads(this, group, exchange);
        switch (exchange.command) {
            case UPLOAD -> writes.upload(false);
            case UPLOAD_APPENDER -> writes.upload(true);
            case UPLOAD_SLAVE -> writes.uploadSlave();
            case SYNC_DELETE -> writes.deleteCopy();
            case SYNC_UPDATE -> writes.storeCopy();
            case SYNC_RENAME -> writes.renameCopy();
            case APPEND -> writes.append();
            case MODIFY -> writes.modify();
            case TRUNCATE -> writes.truncate();
            case REGENERATE -> writes.regenerate();
            case SET_METADATA -> writes.setMetadata();
            case DELETE -> writes.delete();
            case DOWNLOAD -> reads.download();
            case GET_METADATA -> reads.metadata();
            case FILE_INFO -> reads.fileInfo();
            default -> throw new Refusal(Refusal.INVALID);
        }
    }

    /** Reads a group, which must be this storage's, and then a file name. */
    StoredName readFileId(Exchange exchange, long nameLength) throws IOException, Refusal {
        Refusal.validate(exchange.text(Exchange.GROUP_BYTES).equals(group.name));
        return StoredName.parse(exchange.text(nameLength));
    }

    /** Reads a file id that ends the request. */
    StoredName readFileId(Exchange exchange) throws IOException, Refusal {
        return readFileId(exchange, exchange.remaining() - Exchange.GROUP_BYTES);
    }
}
