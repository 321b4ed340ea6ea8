package dev.connpool.fastdfs;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends a payload on one wire: in one request, or where the {@link ContentGuard} forbids that, in pieces that each fit
 * the storage's buffer and so can never be read in part.
 */
final class Transfer {
    /** More than the header, the fields and the file name of any request that carries content. */
    private static final int REQUEST_HEAD = 256;

    private final Cluster cluster;
    private final Call call;
    private final Wire wire;
    private final Payload payload;

    Transfer(Cluster cluster, Call call, Wire wire, Payload payload) {
        this.cluster = cluster;
        this.call = call;
        this.wire = wire;
        this.payload = payload;
    }

    /** Returns the CRC of the content. */
    int append(FileId id) throws IOException {
        return change((offset, size, body) -> wire.storage().append(id, size, body));
    }

    /** Returns the CRC of the content. */
    int modify(FileId id, long start) throws IOException {
        return change((offset, size, body) -> wire.storage().modify(id, start + offset, size, body));
    }

    /** The whole payload as one request's content. {@code onMasked}, if any, gets offsets in the content. */
    StorageCommands.Sender whole(Checksum checksum, @Nullable LongConsumer onMasked) {
        return () -> {
            long head = wire.written();
            if (head + payload.size() > wire.guard().safeLength()) {
                LongConsumer inContent = onMasked == null ? null : at -> onMasked.accept(at - head);
                wire.guard().configure(cluster.usesTrunkFiles(), inContent);
            }
            try {
                payload.writeTo(call, wire::room, checksum);
            } catch (RuntimeException | Error e) {
                wire.abandon();
                throw e;
            }
        };
    }

    /** Sends each piece as a request of its own. It first replaces a request that the guard has stopped. */
    void inPieces(Checksum checksum, Request request) throws IOException {
        Pieces pieces = new Pieces(request);
        wire.startOver();
        payload.writeTo(call, pieces, checksum);
        pieces.send();
    }

    private int change(Request request) throws IOException {
        Checksum checksum = Checksum.create(false);
        try {
            request.send(0, payload.size(), whole(checksum, null));
        } catch (ContentGuard.LooksLikeRequest stopped) {
            checksum = Checksum.create(false);
            long[] applied = {0};
            try {
                inPieces(checksum, (offset, size, body) -> {
                    request.send(offset, size, body);
                    applied[0] = offset + size;
                });
            } catch (IOException | RuntimeException e) {
                if (applied[0] == 0) {
                    throw e;
                }
                throw call.outcomeUnknown(
                        "only the first " + applied[0] + " of " + payload.size() + " bytes were confirmed ("
                                + Call.describe(e) + ")",
                        e);
            }
        }
        return checksum.standard();
    }

    /** A request for the part of the content that begins at an offset. */
    interface Request {
        void send(long offset, long size, StorageCommands.Sender body) throws IOException;
    }

    private final class Pieces implements Payload.Sink {
        private final ByteBuffer piece = ByteBuffer.allocate(wire.guard().safeLength() - REQUEST_HEAD);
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
            request.send(offset, size, () -> wire.put(piece.array(), 0, size));
            offset += size;
            piece.clear();
        }
    }
}
