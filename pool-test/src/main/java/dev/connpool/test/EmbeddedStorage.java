package dev.connpool.test;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A storage server of an {@link EmbeddedFastDfs}. */
public final class EmbeddedStorage extends FastDfsNode {
    final int id;
    final Instant joined = Instant.now();

    private final Group group;
    private final int addressBytes;
    private volatile boolean full;
    private volatile boolean readOnly;
    private volatile @Nullable InetSocketAddress advertised;

    EmbeddedStorage(int id, Group group, int addressBytes, Duration networkTimeout) {
        super("embedded-storage-" + id, 0, networkTimeout);
        this.id = id;
        this.group = group;
        this.addressBytes = addressBytes;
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

    /** Makes trackers send no upload or update here. The storage itself still takes them. */
    public void setReadOnly(boolean readOnly) {
        this.readOnly = readOnly;
    }

    /** Makes trackers name this address in place of the real one, as happens behind NAT. */
    public void advertise(String host, int port) {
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

    InetSocketAddress advertised() {
        InetSocketAddress address = advertised;
        return address != null ? address : InetSocketAddress.createUnresolved(HOST, port());
    }

    int addressBytes() {
        return addressBytes;
    }

    boolean isFull() {
        return full;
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
