package dev.connpool.fastdfs.internal.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.FileInfo;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.OptionalInt;
import org.csource.common.MyException;
import org.csource.fastdfs.ProtoCommon;
import org.csource.fastdfs.StorageClient;
import org.csource.fastdfs.StorageServer;
import org.csource.fastdfs.UploadCallback;
import org.csource.fastdfs.pool.Connection;

/**
 * The storage commands on one connection. fastdfs-client-java encodes them, and never sees a socket or its own static pool.
 * An error status is thrown by the connection as an {@link ErrorStatusException}, which passes through the library.
 */
public final class StorageCommands extends StorageClient {
    private static final int MAX_REPLY = 1024;
    /** Asks a storage not to read a whole appender file for its CRC, and not to log a miss. */
    private static final int QUICK_AND_QUIET = 3;

    private final FastDfsConnection connection;
    private final Connection adapter = new Adapter();
    private int storePath;

    public StorageCommands(FastDfsConnection connection) throws IOException {
        this.connection = connection;
        // The library wants an address, and never dials it.
        this.storageServer = new StorageServer("0.0.0.0", 0, 0) {
            @Override
            public Connection getConnection() {
                return adapter;
            }

            @Override
            public int getStorePathIndex() {
                return storePath;
            }
        };
    }

    public FileId upload(boolean appender, int storePath, String extension, long size, Sender body) throws IOException {
        this.storePath = storePath;
        byte command = appender
                ? ProtoCommon.STORAGE_PROTO_CMD_UPLOAD_APPENDER_FILE
                : ProtoCommon.STORAGE_PROTO_CMD_UPLOAD_FILE;
        return id(run(() -> do_upload_file(command, null, null, null, extension, size, callback(body), null)));
    }

    public FileId uploadSlave(FileId master, String prefix, String extension, long size, Sender body)
            throws IOException {
        return id(run(() -> upload_file(master.group(), master.path(), prefix, size, callback(body), extension, null)));
    }

    /**
     * Renames this storage's copy alone, with the command by which storages pass on a {@code regenerate}. Both names must be
     * in one store path.
     */
    public void renameCopy(FileId from, FileId to) throws IOException {
        sync(Commands.SYNC_RENAME_FILE, from, to.path(), from.path());
    }

    /** Makes an empty file of this name on this storage alone, with the command by which storages pass on a whole file. */
    public void createCopy(FileId id) throws IOException {
        sync(Commands.SYNC_UPDATE_FILE, id, id.path(), "");
    }

    /** A request as from another storage: a name, and after it a second name or the content. */
    private void sync(byte command, FileId subject, String name, String rest) throws IOException {
        byte[] tail = (name + rest).getBytes(US_ASCII);
        byte[] head = ByteBuffer.allocate(2 * Long.BYTES + Integer.BYTES + ProtoCommon.FDFS_GROUP_NAME_MAX_LEN)
                .putLong(name.length())
                .putLong(rest.length())
                .putInt((int) subject.created().getEpochSecond())
                .put(groupField(subject.group()))
                .array();
        connection
                .request(command, 0, (long) head.length + tail.length)
                .put(head)
                .put(tail)
                .reply(MAX_REPLY); // at most an echo of the request
    }

    public void append(FileId id, long size, Sender body) throws IOException {
        run(() -> append_file(id.group(), id.path(), size, callback(body)));
    }

    public void modify(FileId id, long offset, long size, Sender body) throws IOException {
        run(() -> modify_file(id.group(), id.path(), offset, size, callback(body)));
    }

    public void truncate(FileId id, long size) throws IOException {
        run(() -> truncate_file(id.group(), id.path(), size));
    }

    public FileId regenerate(FileId id) throws IOException {
        return id(run(() -> regenerate_appender_filename(id.group(), id.path())));
    }

    public void delete(FileId id) throws IOException {
        run(() -> delete_file(id.group(), id.path()));
    }

    /** Asks for a range, where a length of 0 means the rest, and returns how many bytes follow on the connection. */
    public long download(FileId id, long offset, long length) throws IOException {
        send_download_package(id.group(), id.path(), offset, length, adapter);
        return connection.header();
    }

    /** Downloads the rest of a file into a checksum, and returns how many bytes that was. There must be some. */
    public long read(FileId id, long offset, Checksum checksum) throws IOException {
        long length = download(id, offset, 0);
        while (connection.hasBody()) {
            checksum.update(connection.chunk());
        }
        return length;
    }

    /** Reads a range that the file is known to have. */
    public byte[] range(FileId id, long offset, int length) throws IOException {
        send_download_package(id.group(), id.path(), offset, length, adapter);
        byte[] bytes = connection.reply(length);
        if (bytes.length != length) {
            throw connection.protocolError(
                    "the reply has " + bytes.length + " bytes, where " + length + " were asked for");
        }
        return bytes;
    }

    /** The encoded metadata. A storage answers "not found" for a file that has none, so it is asked which it means. */
    public byte[] metadata(FileId id) throws IOException {
        send_package(ProtoCommon.STORAGE_PROTO_CMD_GET_METADATA, id.group(), id.path(), adapter);
        try {
            return connection.reply(Metadata.MAX_REPLY);
        } catch (ErrorStatusException refusal) {
            if (refusal.status != ErrorStatusException.NOT_FOUND) {
                throw refusal;
            }
            info(id);
            return new byte[0];
        }
    }

    /** By hand, because the library encodes metadata in one charset for the whole JVM. */
    public void setMetadata(FileId id, byte[] encoded, boolean merge) throws IOException {
        byte[] name = groupAndPath(id);
        byte[] head = ByteBuffer.allocate(2 * Long.BYTES + 1)
                .putLong(id.path().length())
                .putLong(encoded.length)
                .put(
                        merge
                                ? ProtoCommon.STORAGE_SET_METADATA_FLAG_MERGE
                                : ProtoCommon.STORAGE_SET_METADATA_FLAG_OVERWRITE)
                .array();
        connection.request(
                ProtoCommon.STORAGE_PROTO_CMD_SET_METADATA, 0, (long) head.length + name.length + encoded.length);
        try {
            connection.put(head).put(name).put(encoded).reply(0);
        } catch (ContentGuard.LooksLikeRequest longerThanTheBuffer) {
            // A storage cannot take metadata past its buffer, whatever it holds.
            throw new ErrorStatusException(ErrorStatusException.INVALID);
        }
    }

    /** By hand, because the library cannot read a wide address or set the flags. */
    public FileInfo info(FileId id) throws IOException {
        return Replies.fileInfo(id, queryInfo(groupAndPath(id), QUICK_AND_QUIET));
    }

    /** With the CRC of any kind of file, for which a storage reads the whole of an appender or slave. */
    public FileInfo infoWithCrc(FileId id) throws IOException {
        return infoWithCrc(id, groupAndPath(id));
    }

    /**
     * The CRC of an ordinary file's bytes on disk. A zero after the name makes it as long as a slave's, for which newer
     * storages compute the CRC. Older ones give the number in the name.
     */
    public int computedCrc(FileId id) throws IOException {
        byte[] name = groupAndPath(id);
        return infoWithCrc(id, Arrays.copyOf(name, name.length + 1)).crc32().orElseThrow();
    }

    private FileInfo infoWithCrc(FileId id, byte[] name) throws IOException {
        byte[] reply = queryInfo(name, 0);
        FileInfo info = Replies.fileInfo(id, reply);
        int crc = (int) ByteBuffer.wrap(reply).getLong(2 * Long.BYTES);
        return new Reports.FileReport(info.size(), info.modified(), OptionalInt.of(crc), info.source());
    }

    private byte[] queryInfo(byte[] name, int flags) throws IOException {
        return connection
                .request(ProtoCommon.STORAGE_PROTO_CMD_QUERY_FILE_INFO, flags, name.length)
                .put(name)
                .reply(MAX_REPLY);
    }

    public static byte[] groupField(String group) {
        return Arrays.copyOf(group.getBytes(US_ASCII), ProtoCommon.FDFS_GROUP_NAME_MAX_LEN);
    }

    public static byte[] groupAndPath(FileId id) {
        byte[] path = id.path().getBytes(US_ASCII);
        return ByteBuffer.allocate(ProtoCommon.FDFS_GROUP_NAME_MAX_LEN + path.length)
                .put(groupField(id.group()))
                .put(path)
                .array();
    }

    private FileId id(String[] groupAndPath) throws ProtocolException {
        try {
            return FileId.parse(groupAndPath[0] + "/" + groupAndPath[1]);
        } catch (IllegalArgumentException e) {
            throw connection.protocolError("the reply is malformed: " + e.getMessage());
        }
    }

    private <T> T run(Command<T> command) throws IOException {
        try {
            return command.run();
        } catch (MyException e) {
            throw connection.protocolError("the reply is malformed: " + e.getMessage());
        }
    }

    private static UploadCallback callback(Sender body) {
        return out -> {
            body.send();
            return 0;
        };
    }

    /** Puts a file's content on the connection. */
    public interface Sender {
        void send() throws IOException;
    }

    private interface Command<T> {
        T run() throws IOException, MyException;
    }

    /** The library writes the head of each request in one piece, and reads each reply from a stream. */
    private final class Adapter extends Connection {
        private byte command;

        @SuppressWarnings("NullAway") // The socket is used only by the methods that are overridden here.
        Adapter() {
            super(null, null);
        }

        @Override
        public OutputStream getOutputStream() {
            return new OutputStream() {
                @Override
                public void write(int value) {
                    throw new UnsupportedOperationException("a request begins with a whole header");
                }

                @Override
                public void write(byte[] head, int offset, int length) throws IOException {
                    command = head[offset + Long.BYTES];
                    connection.request(command, 0, ProtoCommon.buff2long(head, offset));
                    connection.put(head, offset + FastDfsConnection.HEADER, length - FastDfsConnection.HEADER);
                }
            };
        }

        @Override
        public InputStream getInputStream() throws IOException {
            byte[] body = connection.reply(MAX_REPLY);
            // A storage answers a change that changes nothing with an echo of the request, which the library rejects.
            boolean isEcho = command == ProtoCommon.STORAGE_PROTO_CMD_APPEND_FILE
                    || command == ProtoCommon.STORAGE_PROTO_CMD_MODIFY_FILE
                    || command == ProtoCommon.STORAGE_PROTO_CMD_TRUNCATE_FILE;
            int length = isEcho ? 0 : body.length;
            return new ByteArrayInputStream(ByteBuffer.allocate(FastDfsConnection.HEADER + length)
                    .put(ProtoCommon.packHeader(ProtoCommon.STORAGE_PROTO_CMD_RESP, length, (byte) 0))
                    .put(body, 0, length)
                    .array());
        }

        @Override
        public void close() {}

        @Override
        public void release() {}
    }
}
