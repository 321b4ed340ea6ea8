package dev.connpool.fastdfs.internal.transfer;

import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.routing.Route;
import dev.connpool.fastdfs.internal.routing.Router;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The files that an upload has stored so far, which are deleted if it fails. */
final class Unfinished {
    private final Router router;
    private final OperationContext call;
    private final List<Stored> files = new ArrayList<>(1);

    Unfinished(Router router, OperationContext call) {
        this.router = router;
        this.call = call;
    }

    record Stored(FileId id, Route route) {}

    FileId add(FileId id, Route route) {
        files.add(new Stored(id, route));
        return id;
    }

    /** The file is gone already. */
    void remove(FileId id) {
        files.removeIf(stored -> stored.id().equals(id));
    }

    boolean isEmpty() {
        return files.isEmpty();
    }

    Stored latest() {
        return files.get(files.size() - 1);
    }

    /** Returns the files that could not be deleted. */
    List<FileId> deleteAll() {
        List<FileId> left =
                files.stream().filter(stored -> !delete(stored)).map(Stored::id).toList();
        files.clear();
        return left;
    }

    private boolean delete(Stored stored) {
        // An interrupted upload cleans up too.
        boolean interrupted = Thread.interrupted();
        try {
            return router.only(call, stored.route(), true).ask(connection -> {
                connection.useShortTimeout().storage().delete(stored.id());
                return true;
            });
        } catch (IOException | RuntimeException e) {
            return ErrorStatusException.is(e, ErrorStatusException.NOT_FOUND);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
