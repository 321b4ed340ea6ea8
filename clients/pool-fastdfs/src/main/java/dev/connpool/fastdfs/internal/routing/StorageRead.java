package dev.connpool.fastdfs.internal.routing;

import dev.connpool.client.Borrowed;
import dev.connpool.core.internal.balance.Endpoint;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A connection that is borrowed for a download. It counts towards its storage's load until it is closed. */
public final class StorageRead implements Hedger.Attempt<StorageRead.Request, StorageRead> {
    private final ReadBalancer balancer;
    private final Route route;
    private final List<Route> replicas;
    private final Borrowed<FastDfsConnection> borrowed;
    private final Endpoint<ReadBalancer.Storage> endpoint;
    private long announced;

    /** The {@code replicas} are the storages that could serve the read as well, among them its own. */
    public StorageRead(ReadBalancer balancer, Route route, List<Route> replicas, Borrowed<FastDfsConnection> borrowed) {
        this.balancer = balancer;
        this.route = route;
        this.replicas = replicas;
        this.borrowed = borrowed;
        this.endpoint = balancer.endpoint(route);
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

    public void reportLeak() {
        borrowed.reportLeak();
    }

    Route route() {
        return route;
    }

    /** The latency is the time to the reply's header, which does not depend on the length. */
    @Override
    public void send(Request request) throws IOException {
        long start = now();
        announced = connection().storage().download(request.id(), request.offset(), request.length());
        endpoint.succeeded(now() - start);
    }

    @Override
    public boolean canHedge() {
        return replicas.size() > 1;
    }

    @Override
    public boolean isUnanswered() {
        return connection().socket().isWaitingForServer();
    }

    @Override
    public long usualLatency() {
        return balancer.usualLatency(replicas);
    }

    @Override
    public @Nullable StorageRead openHedge() {
        return balancer.openHedge(route, replicas);
    }

    /** The storage was too slow, so it is also passed over for a while. */
    @Override
    public void cancel() {
        endpoint.eject(now());
        connection().close();
    }

    @Override
    public void close() {
        endpoint.server().returned(now());
        endpoint.end();
        borrowed.close();
    }

    private long now() {
        return connection().socket().now();
    }
}
