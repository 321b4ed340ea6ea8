package dev.connpool.fastdfs;

import dev.connpool.core.ForwardingPoolOwner;
import dev.connpool.core.PoolOwner;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A thread-safe FastDFS client with one pool for each tracker and storage. Build one for each cluster and share it.
 *
 * <p>A call fails over to other servers wherever that is safe, and otherwise throws a {@link FastDfsException}, or a
 * {@link dev.connpool.core.PoolException} if a pool is exhausted or closed. Streams that are passed in stay open.
 */
public final class FastDfsClient extends ForwardingPoolOwner {
    private final Operations operations;
    private final Survey survey;
    private final Lifecycle lifecycle;
    private final WebUrls urls;

    FastDfsClient(PoolOwner pools, Operations operations, Survey survey, Lifecycle lifecycle, WebUrls urls) {
        super(pools);
        this.operations = operations;
        this.survey = survey;
        this.lifecycle = lifecycle;
        this.urls = urls;
    }

    /** Starts to describe a client. */
    public static FastDfsClientBuilder builder() {
        return new FastDfsClientBuilder();
    }

    /** Whether a storage can keep this extension, given without its dot: 0 to 6 of {@code A-Z a-z 0-9 . _ -}. */
    public static boolean isValidExtension(String extension) {
        return Names.isExtension(extension);
    }

    /** Stores the bytes. A null or empty extension means none. */
    public FileId upload(byte[] bytes, @Nullable String extension) {
        return upload(Content.of(bytes), UploadOptions.defaults().withExtension(extension));
    }

    /** Stores a local file, with its extension if a storage can keep that whole. */
    public FileId upload(Path file) {
        return upload(Content.of(file), UploadOptions.defaults());
    }

    /** Stores a stream of exactly {@code size} bytes. If it holds more or fewer, nothing is stored. */
    public FileId upload(InputStream stream, long size, @Nullable String extension) {
        return upload(Content.of(stream, size), UploadOptions.defaults().withExtension(extension));
    }

    /** Stores any content. */
    public FileId upload(Content content, UploadOptions options) {
        return call(() -> operations.upload(content, options, false));
    }

    /** Stores a file that can be appended to, modified and truncated. */
    public FileId uploadAppender(byte[] bytes, @Nullable String extension) {
        return uploadAppender(Content.of(bytes), UploadOptions.defaults().withExtension(extension));
    }

    /** Stores any content as a file that can be appended to, modified and truncated. */
    public FileId uploadAppender(Content content, UploadOptions options) {
        return call(() -> operations.upload(content, options, true));
    }

    /** Stores a file under the id {@code master.slave(prefix, extension)}, which must not exist yet. */
    public FileId uploadSlave(FileId master, String prefix, byte[] bytes, @Nullable String extension) {
        return uploadSlave(
                master, prefix, Content.of(bytes), UploadOptions.defaults().withExtension(extension));
    }

    /** Stores any content as a slave file. Deleting the master does not delete it. */
    public FileId uploadSlave(FileId master, String prefix, Content content, UploadOptions options) {
        return call(() -> operations.uploadSlave(master, prefix, content, options));
    }

    /** Reads a whole file of at most {@code max-in-memory} bytes. */
    public byte[] download(FileId id) {
        return download(id, DownloadOptions.defaults());
    }

    /** Reads a range, as {@link DownloadOptions#withRange} describes it. */
    public byte[] download(FileId id, long offset, long length) {
        return download(id, DownloadOptions.defaults().withRange(offset, length));
    }

    /** Reads at most {@code max-in-memory} bytes. */
    public byte[] download(FileId id, DownloadOptions options) {
        return call(() -> operations.download(id, options));
    }

    /** Creates or replaces a local file, which appears whole or not at all, and returns its size. */
    public long download(FileId id, Path target) {
        return download(id, target, DownloadOptions.defaults());
    }

    /** As {@link #download(FileId, Path)}, for a range or with progress. */
    public long download(FileId id, Path target, DownloadOptions options) {
        return call(() -> operations.download(id, target, options));
    }

    /** Writes a file to a stream and returns its size. The last bytes of a corrupt file are never written. */
    public long download(FileId id, OutputStream out) {
        return download(id, out, DownloadOptions.defaults());
    }

    /** As {@link #download(FileId, OutputStream)}, for a range or with progress. */
    public long download(FileId id, OutputStream out, DownloadOptions options) {
        return call(() -> operations.download(id, out, options));
    }

    /**
     * Opens a file to be read as it arrives. The stream holds a connection until it is read to the end or closed. A
     * missing file fails here; a later failure is an {@code IOException} whose cause is the {@link FastDfsException}.
     */
    public InputStream open(FileId id) {
        return open(id, DownloadOptions.defaults());
    }

    /** Opens a range, as {@link DownloadOptions#withRange} describes it. */
    public InputStream open(FileId id, long offset, long length) {
        return open(id, DownloadOptions.defaults().withRange(offset, length));
    }

    /** As {@link #open(FileId)}, for a range or with progress. */
    public InputStream open(FileId id, DownloadOptions options) {
        lifecycle.enter();
        try {
            return operations.open(id, options, lifecycle::leave);
        } catch (Throwable e) {
            lifecycle.leave();
            throw e;
        }
    }

    /** Deletes a file and its metadata, or throws {@link FastDfsException.NotFound}. */
    public void delete(FileId id) {
        run(() -> operations.delete(id));
    }

    /** Whether the file exists. If the servers that could tell are down, it throws rather than guess. */
    public boolean exists(FileId id) {
        return call(() -> operations.exists(id));
    }

    /** Asks a storage for the file's size and time. */
    public FileInfo info(FileId id) {
        return call(() -> operations.info(id));
    }

    /** The file's metadata, which is empty if it has none. */
    public Map<String, String> metadata(FileId id) {
        return call(() -> operations.metadata(id));
    }

    /** Replaces all metadata. A name is 1 to 64 bytes, a value at most 256, and neither holds the bytes 0, 1 or 2. */
    public void setMetadata(FileId id, Map<String, String> metadata) {
        run(() -> operations.setMetadata(id, metadata, false));
    }

    /** Adds or replaces these entries and keeps the others, under the rules of {@link #setMetadata}. */
    public void mergeMetadata(FileId id, Map<String, String> metadata) {
        run(() -> operations.setMetadata(id, metadata, true));
    }

    /** Adds to an appender file. It is never sent twice: see {@link FastDfsException.OutcomeUnknown}. */
    public void append(FileId id, byte[] bytes) {
        append(id, Content.of(bytes));
    }

    /** As {@link #append(FileId, byte[])}, for any content. */
    public void append(FileId id, Content content) {
        run(() -> operations.append(id, content));
    }

    /** Overwrites an appender file from an offset that is not past its end, and extends it if need be. */
    public void modify(FileId id, long offset, Content content) {
        run(() -> operations.modify(id, offset, content));
    }

    /**
     * Cuts an appender file to a size. A larger size extends it with zeros, except on 5.11, which refuses it. It waits
     * for every replica to have the earlier changes, and is {@code Unavailable} while one is down or stays behind.
     */
    public void truncate(FileId id, long size) {
        run(() -> operations.truncate(id, size));
    }

    /**
     * Turns an appender file into an ordinary one with a new id and the same metadata. In a group with replicas, the
     * content is copied through this client's spool. Needs FastDFS 6.02.
     */
    public FileId regenerate(FileId id) {
        return call(() -> operations.regenerate(id));
    }

    /**
     * Reads the file from every storage of its group, and tells the state of each copy. An ordinary file is judged by the
     * size and CRC in its name; other files, and metadata, by the source's copy. A replica that a recent change has not
     * reached yet counts as damaged or missing.
     */
    public List<Replica> checkReplicas(FileId id) {
        return call(() -> operations.checkReplicas(id));
    }

    /** The groups of the cluster. */
    public List<GroupInfo> groups() {
        return call(operations::groups);
    }

    /** The storages of a group, whatever their status. */
    public List<StorageInfo> storages(String group) {
        return call(() -> operations.storages(group));
    }

    /**
     * The file's public URL under {@code web-url}, with a fresh anti-leech token if {@code secret-key} is set.
     *
     * @throws IllegalStateException if {@code web-url} is not set
     */
    public URI url(FileId id) {
        return url(id, Instant.now());
    }

    /** As {@link #url(FileId)}, with a token that the web server's {@code token_ttl} counts from the given time. */
    public URI url(FileId id, Instant issued) {
        return urls.url(id, issued);
    }

    /** Lends code written for fastdfs-client-java a {@code StorageClient1} with this client's pools and safeguards. */
    public <R extends @Nullable Object, E extends Exception> R execute(StorageClientCallback<R, E> callback) throws E {
        LibraryClient storage = new LibraryClient(operations);
        lifecycle.enter();
        try {
            return callback.call(storage);
        } finally {
            storage.invalidate();
            lifecycle.leave();
        }
    }

    /** Each tracker and each known storage, and whether it can be reached. It never blocks. */
    public List<ServerHealth> servers() {
        return survey.servers();
    }

    /** Whether some tracker and some storage can be reached, which is known without traffic. It never blocks. */
    @Override
    public boolean isAvailable() {
        return !lifecycle.isClosed() && survey.isAvailable();
    }

    /** Refuses new calls, lets those in flight and open streams finish within the timeout, and closes the pools. */
    @Override
    public void close(Duration drainTimeout) {
        lifecycle.close(drainTimeout);
    }

    private <T> T call(Supplier<T> operation) {
        lifecycle.enter();
        try {
            return operation.get();
        } finally {
            lifecycle.leave();
        }
    }

    private void run(Runnable operation) {
        call(() -> {
            operation.run();
            return true;
        });
    }
}
