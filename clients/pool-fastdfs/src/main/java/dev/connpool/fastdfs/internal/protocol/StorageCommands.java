package dev.connpool.fastdfs.internal.protocol;

import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.FileInfo;
import dev.connpool.fastdfs.internal.protocol.Exchange.Action;
import java.io.IOException;
import java.net.ProtocolException;
import org.csource.fastdfs.UploadCallback;

/**
 * The commands of a storage. fastdfs-client-java encodes them, except those that it lacks, metadata, for which it has one
 * charset in the JVM, and file info, whose flags it cannot set. An error status is thrown as an {@link ErrorStatusException}.
 */
public record StorageCommands(FastDfsConnection connection) {
    private static final int SET_METADATA = 13;
    private static final int SYNC_DELETE = 17;
    private static final int SYNC_UPDATE = 18;
    private static final int FILE_INFO = 22;
    private static final int SYNC_RENAME = 40;

    /** The content goes straight to the connection. */
    private static final UploadCallback NO_CONTENT = out -> 0;

    /** Asks a storage not to read a whole appender file for its CRC, and not to log a miss. */
    private static final int QUICK_AND_QUIET = 3;

    /** A reply without content holds a name, or an echo of the request's fields. */
    private static final int MAX_REPLY = 1024;

    public FileId upload(boolean appender, int storePath, String extension, long size, Action body) throws IOException {
        LibraryEncoder.Command upload = appender
                ? library -> library.upload_appender_file(null, size, NO_CONTENT, extension, null)
                : library -> library.upload_file(null, size, NO_CONTENT, extension, null);
        connection.request(LibraryEncoder.encode(storePath, upload));
        return id(finish(body));
    }

    public FileId uploadSlave(FileId master, String prefix, String extension, long size, Action body)
            throws IOException {
        begin(library -> library.upload_file(master.group(), master.path(), prefix, size, NO_CONTENT, extension, null));
        return id(finish(body));
    }

    public void append(FileId id, long size, Action body) throws IOException {
        begin(library -> library.append_file(id.group(), id.path(), size, NO_CONTENT));
        finish(body);
    }

    public void modify(FileId id, long offset, long size, Action body) throws IOException {
        begin(library -> library.modify_file(id.group(), id.path(), offset, size, NO_CONTENT));
        finish(body);
    }

    public void modify(FileId id, long offset, byte[] bytes) throws IOException {
        modify(id, offset, bytes.length, () -> connection.put(bytes));
    }

    public void truncate(FileId id, long size) throws IOException {
        begin(library -> library.truncate_file(id.group(), id.path(), size)).reply(MAX_REPLY);
    }

    public FileId regenerate(FileId id) throws IOException {
        begin(library -> library.regenerate_appender_filename(id.group(), id.path()));
        return id(connection.reply(MAX_REPLY));
    }

    public void delete(FileId id) throws IOException {
        begin(library -> library.delete_file(id.group(), id.path())).reply(MAX_REPLY);
    }

    /** Makes an empty file. Like the next two, it is a command between storages, and so is not passed on. */
    public void createCopy(FileId id) throws IOException {
        call(SYNC_UPDATE, Fields.lengthOf(id).number(0).time(id).file(id));
    }

    /** Both names must be in one store path. A name that exists is refused. */
    public void renameCopy(FileId from, FileId to) throws IOException {
        Fields lengths = Fields.lengthOf(to).number(from.path().length());
        call(SYNC_RENAME, lengths.time(from).file(to).path(from));
    }

    public void deleteCopy(FileId id) throws IOException {
        call(SYNC_DELETE, new Fields().time(id).file(id));
    }

    /** With its metadata. It spares a copy that lacks the CRC in its name, which may be a slave with a misleading name. */
    public void deleteOrdinaryCopy(FileId id) throws IOException {
        long size = info(id).size();
        Checksum checksum = Checksum.create(true);
        if (size == FileNames.size(id)
                && (size == 0 || read(id, 0, checksum) == size)
                && checksum.matches(FileNames.crc(id))) {
            deleteCopy(id);
            deleteCopy(FileId.parse(id + "-m"));
        }
    }

    /** Asks for a range, where a length of 0 means the rest, and returns how many bytes follow on the connection. */
    public long download(FileId id, long offset, long length) throws IOException {
        begin(library -> library.download_file(id.group(), id.path(), offset, length));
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
        long announced = download(id, offset, length);
        if (announced != length) {
            throw connection.protocolError("the reply has " + announced + " bytes, not " + length);
        }
        return connection.body();
    }

    /** The encoded metadata. A storage answers "not found" for a file that has none, so it is asked which it means. */
    public byte[] metadata(FileId id) throws IOException {
        try {
            return begin(library -> library.get_metadata(id.group(), id.path())).reply(Metadata.MAX_REPLY);
        } catch (ErrorStatusException refusal) {
            refusal.rethrowUnless(ErrorStatusException.NOT_FOUND);
            info(id);
            return new byte[0];
        }
    }

    public void setMetadata(FileId id, byte[] encoded, boolean merge) throws IOException {
        Fields fields = Fields.lengthOf(id).number(encoded.length).code(merge ? 'M' : 'O');
        try {
            connection.request(SET_METADATA, 0, fields.file(id), encoded.length);
            finish(() -> connection.put(encoded));
        } catch (ContentGuard.LooksLikeRequest longerThanTheBuffer) {
            // A storage cannot take metadata past its buffer, whatever it holds.
            throw new ErrorStatusException(ErrorStatusException.INVALID);
        }
    }

    public FileInfo info(FileId id) throws IOException {
        connection.request(FILE_INFO, QUICK_AND_QUIET, new Fields().file(id), 0);
        return Replies.fileInfo(id, connection.reply(MAX_REPLY), false);
    }

    /** With the CRC of any kind of file, for which a storage reads the whole of an appender or slave. */
    public FileInfo infoWithCrc(FileId id) throws IOException {
        return Replies.fileInfo(id, call(FILE_INFO, new Fields().file(id)), true);
    }

    /**
     * The CRC of an ordinary file's bytes on disk. A zero after the name makes it as long as a slave's, for which newer
     * storages compute the CRC. Older ones give the number in the name.
     */
    int computedCrc(FileId id) throws IOException {
        byte[] reply = call(FILE_INFO, new Fields().file(id).code(0));
        return Replies.fileInfo(id, reply, true).crc32().orElseThrow();
    }

    private byte[] call(int command, Fields fields) throws IOException {
        return connection.request(command, 0, fields, 0).reply(MAX_REPLY);
    }

    private FastDfsConnection begin(LibraryEncoder.Command command) throws IOException {
        return connection.request(LibraryEncoder.encode(0, command));
    }

    private byte[] finish(Action body) throws IOException {
        body.run();
        return connection.reply(MAX_REPLY);
    }

    private FileId id(byte[] reply) throws ProtocolException {
        try {
            return Replies.fileId(reply);
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw connection.protocolError("the reply is malformed: " + e.getMessage());
        }
    }
}
