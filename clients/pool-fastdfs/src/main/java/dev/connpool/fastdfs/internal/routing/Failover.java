package dev.connpool.fastdfs.internal.routing;

import dev.connpool.client.Attempts;
import dev.connpool.fastdfs.internal.protocol.Connections;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import java.io.IOException;
import java.net.SocketTimeoutException;

/** The attempts of one call on one server after another. */
abstract class Failover<X extends Exception> extends Attempts<FastDfsConnection, X> {
    final OperationContext call;

    Failover(Connections connections, OperationContext call) {
        super(connections.newDeadline());
        this.call = call;
    }

    /** Records the failure of the current server, and may overrule the usual next step or end the call by throwing. */
    abstract Next onFailure(IOException failure, Next usual);

    @Override
    protected final Next decide(IOException failure, Next usual) {
        if (failure instanceof Connections.Unreachable || failure instanceof SocketTimeoutException) {
            // A frozen server can use up all of max-wait, and the next may need time to open a connection.
            resetRetries();
        }
        return onFailure(failure, usual);
    }
}
