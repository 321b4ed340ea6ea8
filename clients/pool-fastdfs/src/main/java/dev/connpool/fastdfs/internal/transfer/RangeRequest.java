package dev.connpool.fastdfs.internal.transfer;

import dev.connpool.fastdfs.DownloadOptions;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.FileNames;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.protocol.Verifier;
import java.io.IOException;

/** Asks a storage for the range that a download wants, in a way that every version of FastDFS answers. */
final class RangeRequest {
    private static final long UNKNOWN = -1;

    private final OperationContext call;
    private final FileId id;
    private final long offset;
    private final long wanted;
    private boolean trustsName;
    private boolean asksForSize;

    RangeRequest(OperationContext call, FileId id, DownloadOptions options, boolean verifies) {
        this.call = call;
        this.id = id;
        this.offset = options.offset();
        this.wanted = options.length();
        this.trustsName = verifies && id.kind() == FileId.Kind.ORDINARY;
    }

    /** Whether the file is held to the size and CRC in its name. Such a file never changes. */
    boolean trustsName() {
        return trustsName;
    }

    void distrustName() {
        trustsName = false;
    }

    /** Whether the CRC in the name is that of just these bytes. */
    boolean isVerifiable() {
        return trustsName && offset == 0 && wanted >= FileNames.size(id);
    }

    /** Has later requests ask for the file's size first. False if they do so already. */
    boolean startAskingForSize() {
        boolean isNew = !asksForSize;
        asksForSize = true;
        return isNew;
    }

    /** Asks for the range without its first {@code done} bytes, and returns how many follow on the connection. */
    long send(FastDfsConnection connection, long done) throws IOException {
        long size = size(connection);
        if (size != UNKNOWN && offset > size) {
            throw call.badRequest("the offset " + offset + " is past the end of its " + size + " bytes");
        }
        long length = size == UNKNOWN ? wanted : Math.min(wanted, size - offset);
        if (length == 0) {
            return 0;
        }
        // Asking for "the rest" shows a copy that is longer than it should be. Older servers refuse a length past the
        // end.
        boolean toEnd = (isVerifiable() && done == 0) || length == Long.MAX_VALUE;
        long announced = connection.storage().download(id, offset + done, toEnd ? 0 : length - done);
        if (trustsName && announced != length - done) {
            throw Verifier.Mismatch.ofSize(offset + done + announced, size);
        }
        if (announced > length) {
            throw connection.protocolError(
                    "the reply claims " + announced + " bytes, where " + length + " were asked for");
        }
        return announced;
    }

    /** Asks the storage only where a download would not do: it may have to read the whole file to answer. */
    private long size(FastDfsConnection connection) throws IOException {
        long named = FileNames.size(id);
        // A range must not be empty, cut or refused for a size that only the name claims. And older servers never
        // answer a request for the rest of a file from past its end.
        boolean mayPassEnd = trustsName
                ? offset == named || (offset > 0 && wanted > named - offset)
                : offset > 0 && wanted == Long.MAX_VALUE;
        if (!mayPassEnd && !asksForSize && wanted > 0) {
            return trustsName ? named : UNKNOWN;
        }
        long size = connection.storage().info(id).size();
        if (trustsName && size != named) {
            throw Verifier.Mismatch.ofSize(size, named);
        }
        return size;
    }
}
