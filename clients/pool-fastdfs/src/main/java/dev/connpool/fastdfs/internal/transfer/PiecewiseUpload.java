package dev.connpool.fastdfs.internal.transfer;

import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.ProgressListener;
import dev.connpool.fastdfs.internal.protocol.Checksum;
import dev.connpool.fastdfs.internal.protocol.ContentGuard;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.protocol.StorageCommands;
import dev.connpool.fastdfs.internal.protocol.Verifier;
import dev.connpool.fastdfs.internal.routing.Copies;
import dev.connpool.fastdfs.internal.routing.Loan;
import dev.connpool.fastdfs.internal.routing.Member;
import dev.connpool.fastdfs.internal.routing.Ownership;
import dev.connpool.fastdfs.internal.routing.Route;
import dev.connpool.fastdfs.internal.routing.Router;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Deque;
import java.util.Optional;

/**
 * Stores content that the {@link ContentGuard} stops: in pieces into an appender file, which is then renamed.
 *
 * <p>A stream cannot start again, so it is first stored masked, and the pieces come from there. No command turns a file
 * into a slave on all storages, so there each copy is renamed in turn. A link would be simpler, but on 6.16.1 a replica
 * that receives one stops passing on its own changes for good.
 */
record PiecewiseUpload(Updates updates, Router router, OperationContext call, String extension, Unfinished unfinished) {
    private static final int READ_BACK = 1024 * 1024;

    /** Returns the appender file. */
    FileId store(Loan loan, int storePath, Payload payload, Checksum checksum) throws IOException {
        FastDfsConnection connection = loan.connection();
        new PayloadSender(call, connection, payload, true).inPieces(checksum, (offset, size, body) -> {
            if (offset == 0) {
                unfinished.add(connection.storage().upload(true, storePath, extension, size, body), loan.route());
            } else {
                // Unlike appends, modifies may reach a replica in any order.
                connection.storage().modify(unfinished.latest().id(), offset, size, body);
            }
        });
        return unfinished.latest().id();
    }

    /** Replaces a file that was stored with the bytes at these offsets masked. Returns the appender file. */
    FileId storeUnmasked(Loan loan, FileId id, long size, Deque<Long> masked) throws IOException {
        StorageCommands storage = loan.connection().storage();
        Payload.Writer original = body -> {
            for (long start = 0; start < size; start += READ_BACK) {
                int length = (int) Math.min(READ_BACK, size - start);
                long from = start;
                ByteBuffer range = ByteBuffer.wrap(body.onNetwork(() -> storage.range(id, from, length)));
                while (!masked.isEmpty() && masked.getFirst() < start + length) {
                    ContentGuard.flip(range, (int) (masked.removeFirst() - start));
                }
                body.write(range.array());
            }
        };
        FileId whole = store(
                loan,
                loan.route().storePath(),
                new Payload(size, false, original, ProgressListener.NONE),
                Checksum.NONE);
        storage.delete(id);
        unfinished.remove(id);
        return whole;
    }

    /** The file stays an appender where the group is too old to rename it, or cannot do so safely now. */
    FileId makeOrdinary(FileId appender, Verifier verifier, long size, Checksum checksum) {
        FileId id;
        try {
            if (!router.ownerOf(call, appender).canRegenerate()) {
                return appender;
            }
            id = updates.regeneration(call, appender).rename();
        } catch (FastDfsException.Unavailable notRenamed) {
            return appender;
        }
        Route route = unfinished.latest().route();
        unfinished.remove(appender);
        unfinished.add(id, route);
        try {
            return router.only(call, route, true).ask(connection -> {
                verifier.confirm(connection, id, size, checksum);
                return id;
            });
        } catch (IOException e) {
            throw call.typed(e);
        }
    }

    FileId makeSlave(FileId appender, FileId slave, byte[] metadata) {
        Ownership ownership = router.ownerOf(call, appender);
        if (!ownership.canRegenerate()) {
            throw call.badRequest(
                    "the content has a FastDFS request where the storage's buffer ends, and storing such a "
                            + "slave needs FastDFS 6.02 or newer: store it with upload");
        }
        Copies copies = router.copies(call, ownership, appender).patiently();
        copies.awaitSameContent("the content can be stored as a slave only by renaming every copy");
        // The source comes first, or it could send the file again to a replica that has renamed it.
        for (Member member : ownership.membersOwnerFirst()) {
            Optional<FileId> renamed = copies.ask(member, connection -> {
                // If this fails, only a storage that still has the old name can delete it.
                unfinished.add(appender, member.route());
                connection.storage().renameCopy(appender, slave);
                return unfinished.add(slave, member.route());
            });
            if (renamed.isEmpty()) {
                throw call.unavailable("the copy to rename has gone", null);
            }
        }
        if (metadata.length > 0) {
            updates.setMetadata(call, slave, metadata, false);
        }
        return slave;
    }
}
