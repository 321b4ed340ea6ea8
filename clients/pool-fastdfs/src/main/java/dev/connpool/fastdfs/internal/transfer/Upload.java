package dev.connpool.fastdfs.internal.transfer;

import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.internal.protocol.Checksum;
import dev.connpool.fastdfs.internal.protocol.ContentGuard;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.FileNames;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.protocol.StorageCommands;
import dev.connpool.fastdfs.internal.protocol.Verifier;
import dev.connpool.fastdfs.internal.routing.Failover.Outcome;
import dev.connpool.fastdfs.internal.routing.Loan;
import dev.connpool.fastdfs.internal.routing.Router;
import dev.connpool.fastdfs.internal.routing.UpdatePlan;
import dev.connpool.fastdfs.internal.routing.UploadPlan;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One upload: the content, its check and its metadata, on one connection. Whatever a failure leaves is deleted. The rare
 * content that the {@link ContentGuard} stops is left to a {@link PiecewiseUpload}.
 */
final class Upload implements UploadPlan.File {
    private static final System.Logger LOG = System.getLogger(FastDfsClient.class.getName());
    private static final int MOST_MISSING_FOLDERS = 3;

    private final Router router;
    private final Verifier verifier;
    private final OperationContext call;
    private final Payload payload;
    private final String extension;
    private final byte[] metadata;
    private final Unfinished unfinished;
    private final PiecewiseUpload piecewise;
    private Checksum checksum = Checksum.NONE;
    private int missingFolders;
    private boolean mayBeStored;
    private @Nullable ServerAddress lostReplyOf;

    Upload(
            Updates updates,
            Router router,
            Verifier verifier,
            OperationContext call,
            Payload payload,
            String extension,
            byte[] metadata) {
        this.router = router;
        this.verifier = verifier;
        this.call = call;
        this.payload = payload;
        this.extension = extension;
        this.metadata = metadata;
        this.unfinished = new Unfinished(router, call);
        this.piecewise = new PiecewiseUpload(updates, router, call, extension, unfinished);
    }

    FileId asFile(@Nullable String group, boolean appender) {
        return undoingOnFailure(() -> {
            FileId id = router.upload(call, group, this).run(loan -> attempt(loan, appender));
            if (lostReplyOf != null) {
                LOG.log(
                        Level.WARNING,
                        "An upload was stored as {0} on a later try. {1} did not answer an earlier one, and may "
                                + "have kept a copy whose id nobody has",
                        id,
                        lostReplyOf);
            }
            return appender || id.kind() != FileId.Kind.APPENDER
                    ? id
                    : piecewise.makeOrdinary(id, verifier, payload.size(), checksum);
        });
    }

    FileId asSlave(UpdatePlan plan, FileId master, String prefix) {
        return undoingOnFailure(() -> {
            FileId id = plan.apply(loan -> {
                try {
                    return storeSlave(loan, master, prefix);
                } finally {
                    if (!unfinished.isEmpty()) {
                        plan.forbidRepeat();
                    }
                }
            });
            FileId slave = master.slave(prefix, extension);
            return id.equals(slave) ? id : piecewise.makeSlave(id, slave, metadata);
        });
    }

    @Override
    public boolean canSend() {
        return payload.canSend();
    }

    @Override
    public boolean mayBeStored() {
        return mayBeStored;
    }

    @Override
    public void undo() {
        for (FileId left : unfinished.isEmpty() ? List.<FileId>of() : unfinished.deleteAll()) {
            LOG.log(Level.WARNING, "An upload failed, and its file {0} could not be deleted", left);
            mayBeStored = true;
        }
    }

    private Outcome<FileId> attempt(Loan loan, boolean appender) throws IOException {
        FastDfsConnection connection = loan.connection();
        payload.prepare(connection);
        try {
            FileId id = storeContent(loan, appender);
            if (id.kind() == FileId.Kind.ORDINARY) {
                verifier.confirmUpload(connection, id, payload.size(), checksum);
            }
            storeMetadata(connection, id);
            return new Outcome.Done<>(id);
        } catch (IOException e) {
            if (ErrorStatusException.is(e, ErrorStatusException.NOT_FOUND)) {
                // A storage with under 256 folders in each level now and then picks one that does not exist, but not
                // again.
                return payload.canSend() && ++missingFolders < MOST_MISSING_FOLDERS
                        ? new Outcome.Again<>()
                        : new Outcome.Failed<>(new IOException("the storage could not create the file (status 2)"));
            }
            if (unfinished.isEmpty() && connection.isUnanswered(false)) {
                mayBeStored = true;
                lostReplyOf = connection.address();
            }
            return new Outcome.Failed<>(e);
        }
    }

    private FileId storeContent(Loan loan, boolean appender) throws IOException {
        int storePath = loan.route().storePath();
        Deque<Long> masked = new ArrayDeque<>(0);
        StorageCommands.Sender body =
                sender(loan).whole(newChecksum(appender), payload.isRepeatable() ? null : masked::add);
        FileId id;
        try {
            id = loan.connection().storage().upload(appender, storePath, extension, payload.size(), body);
        } catch (ContentGuard.LooksLikeRequest stopped) {
            return piecewise.store(loan, storePath, payload, newChecksum(appender));
        }
        unfinished.add(id, loan.route());
        return masked.isEmpty() ? id : piecewise.storeUnmasked(loan, id, payload.size(), masked);
    }

    private FileId storeSlave(Loan loan, FileId master, String prefix) throws IOException {
        FastDfsConnection connection = loan.connection();
        FileId slave;
        try {
            slave = connection
                    .storage()
                    .uploadSlave(
                            master,
                            prefix,
                            extension,
                            payload.size(),
                            sender(loan).whole(Checksum.NONE, null));
        } catch (ContentGuard.LooksLikeRequest stopped) {
            // The storage has judged the stopped request, and so has the master and not yet the slave.
            return piecewise.store(loan, FileNames.storePath(master), payload, Checksum.NONE);
        }
        storeMetadata(connection, unfinished.add(slave, loan.route()));
        // With check_file_duplicate, a storage names every later upload on the connection after this slave.
        if (verifier.mayCheckDuplicates(slave.group())) {
            connection.retire();
        }
        return slave;
    }

    private void storeMetadata(FastDfsConnection connection, FileId id) throws IOException {
        if (metadata.length > 0) {
            connection.storage().setMetadata(id, metadata, false);
        }
    }

    private PayloadSender sender(Loan loan) {
        return new PayloadSender(call, loan.connection(), payload, router.usesTrunkFiles());
    }

    private Checksum newChecksum(boolean appender) {
        checksum = appender ? Checksum.NONE : verifier.start();
        return checksum;
    }

    private FileId undoingOnFailure(Supplier<FileId> upload) {
        try {
            return upload.get();
        } catch (RuntimeException e) {
            List<FileId> left = unfinished.deleteAll();
            if (!left.isEmpty()) {
                throw call.outcomeUnknown("the unfinished file " + left.get(0) + " could not be deleted", e);
            }
            throw e;
        } catch (Error e) {
            undo();
            throw e;
        }
    }
}
