package dev.connpool.fastdfs.internal.routing;

import dev.connpool.client.Borrowed;
import dev.connpool.core.Scheduler;
import dev.connpool.core.internal.balance.Endpoint;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import java.io.IOException;

/** A connection that is borrowed for a download. It counts towards its storage's load until it is closed. */
public final class StorageRead implements Hedger.Attempt<StorageRead.Request> {
    private final Route route;
    private final Borrowed<FastDfsConnection> borrowed;
    private final Endpoint<ReadBalancer.Storage> endpoint;
    private final Scheduler clock;
    private long announced;

    StorageRead(
            Route route,
            Borrowed<FastDfsConnection> borrowed,
            Endpoint<ReadBalancer.Storage> endpoint,
            Scheduler clock) {
        this.route = route;
        this.borrowed = borrowed;
        this.endpoint = endpoint;
        this.clock = clock;
        endpoint.begin();
    }

    /** A range of a file. A length of 0 asks for all the rest. */
    public record Request(FileId id, long offset, long length) {}

    public FastDfsConnection connection() {
        return borrowed.connection();
    }

    /** How many bytes the storage has said that it will send. */
    public long announced() {
        return announced;
    }

    Route route() {
        return route;
    }

    /** The latency is the time to the reply's header, which does not depend on the length. */
    @Override
    public void send(Request request) throws IOException {
        long start = clock.nanoTime();
        announced = connection().storage().download(request.id(), request.offset(), request.length());
        endpoint.succeeded(clock.nanoTime() - start);
    }

    @Override
    public void abandon() {
        endpoint.failed(clock.nanoTime());
        connection().close();
    }

    @Override
    public void close() {
        endpoint.server().readEnded(clock.nanoTime());
        endpoint.end();
        borrowed.close();
    }
}
