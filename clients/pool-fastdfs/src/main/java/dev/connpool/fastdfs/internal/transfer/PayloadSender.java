package dev.connpool.fastdfs.internal.transfer;

import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.internal.protocol.Checksum;
import dev.connpool.fastdfs.internal.protocol.ContentGuard;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.protocol.StorageCommands;
import dev.connpool.fastdfs.internal.routing.UpdatePlan;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends a payload on one connection: in one request, or where the {@link ContentGuard} forbids that, in pieces that each fit
 * the storage's buffer and so can never be read in part.
 */
final class PayloadSender {
    /** More than the header, the fields and the file name of any request that carries content. */
    private static final int REQUEST_HEAD = 256;

    private final OperationContext call;
    private final FastDfsConnection connection;
    private final Payload payload;
    private final boolean usesTrunkFiles;

    PayloadSender(OperationContext call, FastDfsConnection connection, Payload payload, boolean usesTrunkFiles) {
        this.usesTrunkFiles = usesTrunkFiles;
        this.call = call;
        this.connection = connection;
        this.payload = payload;
    }

    void append(FileId id, UpdatePlan plan) throws IOException {
        change((offset, size, body) -> {
            if (offset > 0) {
                plan.fence(connection);
            }
            connection.storage().append(id, size, body);
        });
    }

    /** Pieces need no fence: a replica may take modifies in any order. */
    void modify(FileId id, long start) throws IOException {
        change((offset, size, body) -> connection.storage().modify(id, start + offset, size, body));
    }

    /** The whole payload as one request's content. {@code onMasked}, if any, gets offsets in the content. */
    StorageCommands.Sender whole(Checksum checksum, @Nullable LongConsumer onMasked) {
        return () -> {
            long head = connection.written();
            if (head + payload.size() > connection.guard().safeLength()) {
                LongConsumer inContent = onMasked == null ? null : at -> onMasked.accept(at - head);
                connection.guard().configure(usesTrunkFiles, inContent);
            }
            try {
                payload.writeTo(call, connection::room, checksum);
            } catch (RuntimeException | Error e) {
                connection.abandon();
                throw e;
            }
        };
    }

    /** Sends each piece as a request of its own. It first replaces a request that the guard has stopped. */
    void inPieces(Checksum checksum, Request request) throws IOException {
        Pieces pieces = new Pieces(request);
        connection.startOver();
        payload.writeTo(call, pieces, checksum);
        pieces.send();
    }

    private void change(Request request) throws IOException {
        try {
            request.send(0, payload.size(), whole(Checksum.NONE, null));
        } catch (ContentGuard.LooksLikeRequest stopped) {
            long[] applied = {0};
            try {
                inPieces(Checksum.NONE, (offset, size, body) -> {
                    request.send(offset, size, body);
                    applied[0] = offset + size;
                });
            } catch (IOException | RuntimeException e) {
                if (applied[0] == 0) {
                    throw e;
                }
                throw call.outcomeUnknown(
                        "only the first " + applied[0] + " of " + payload.size() + " bytes were confirmed ("
                                + OperationContext.describe(e) + ")",
                        e);
            }
        }
    }

    /** A request for the part of the content that begins at an offset. */
    interface Request {
        void send(long offset, long size, StorageCommands.Sender body) throws IOException;
    }

    private final class Pieces implements Payload.Sink {
        private final ByteBuffer piece = ByteBuffer.allocate(connection.guard().safeLength() - REQUEST_HEAD);
        private final Request request;
        private long offset;

        Pieces(Request request) {
            this.request = request;
        }

        @Override
        public ByteBuffer room(long wanted) throws IOException {
            if (piece.position() == piece.capacity()) {
                send();
            }
            return piece.limit((int) Math.min(piece.position() + wanted, piece.capacity()));
        }

        void send() throws IOException {
            int size = piece.position();
            request.send(offset, size, () -> connection.put(piece.array(), 0, size));
            offset += size;
            piece.clear();
        }
    }
}
