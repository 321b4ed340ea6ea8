package dev.connpool.fastdfs.internal.routing;

import dev.connpool.client.Exchange;
import dev.connpool.core.Lease;
import dev.connpool.core.ServerAddress;
import dev.connpool.core.internal.balance.Endpoint;
import dev.connpool.fastdfs.internal.protocol.Connections;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.Names;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Asks the trackers in turn. While another is left, one gets only {@code connect-timeout} to answer, and a slow one is
 * asked again last. A refusal stands only if no healthy tracker knows better: one that has just started knows of no
 * storage.
 */
final class TrackerQuery extends Failover<ErrorStatusException> implements AutoCloseable {
    private final Connections connections;
    private final List<Endpoint<ServerAddress>> order;
    private final int trackers;
    private final StringJoiner failures = new StringJoiner("; ");
    private int index = -1;
    private @Nullable ErrorStatusException refusal;

    /** The query adds to the list. */
    TrackerQuery(Connections connections, OperationContext call, List<Endpoint<ServerAddress>> order) {
        super(connections, call);
        this.connections = connections;
        this.order = order;
        this.trackers = order.size();
    }

    <T> T ask(Exchange<FastDfsConnection, T> question) throws ErrorStatusException {
        return run(connection -> {
            long start = connections.scheduler.nanoTime();
            T answer = question.run(hasShortTimeout() ? connection.useShortTimeout() : connection);
            current().succeeded(connections.scheduler.nanoTime() - start);
            return answer;
        });
    }

    @Override
    protected boolean nextServer() {
        close();
        while (++index < order.size()) {
            if (refusal == null || connections.isHealthy(current().server())) {
                current().begin();
                call.goesTo(current().server());
                return true;
            }
        }
        return false;
    }

    @Override
    protected Lease<FastDfsConnection> acquire(Duration maxWait) throws IOException {
        return connections.acquire(current().server(), maxWait);
    }

    @Override
    Next onFailure(IOException failure, Next usual) {
        call.checkInterrupt(failure);
        if (failure instanceof ErrorStatusException status) {
            refusal = status;
        } else if (usual != Next.SAME_SERVER) {
            current().eject(connections.scheduler.nanoTime());
            failures.add(current().server() + ": " + OperationContext.describe(failure));
            if (hasShortTimeout() && failure instanceof SocketTimeoutException) {
                order.add(current());
            }
        }
        return usual;
    }

    @Override
    protected ErrorStatusException finalException(@Nullable IOException last, boolean outcomeUnknown) {
        if (refusal != null) {
            return refusal;
        }
        String client = Names.quote(connections.pools.name());
        throw call.typed(
                Objects.requireNonNull(last),
                "no tracker of client " + client + " answered (setting: trackers; " + failures + ")");
    }

    /** Takes this query off the current tracker's load. */
    @Override
    public void close() {
        if (index >= 0 && index < order.size()) {
            current().end();
        }
    }

    private Endpoint<ServerAddress> current() {
        return order.get(index);
    }

    private boolean hasShortTimeout() {
        return index < trackers && index < order.size() - 1;
    }
}
