package dev.connpool.recipes;

import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ConnectionFactoryBuilder;
import dev.connpool.core.ServerAddress;
import javax.security.auth.callback.CallbackHandler;
import org.apache.thrift.TBase;
import org.apache.thrift.TServiceClient;
import org.apache.thrift.TServiceClientFactory;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.transport.TSaslClientTransport;
import org.apache.thrift.transport.TSocket;
import org.apache.thrift.transport.TTransportException;

/** Clients of a Thrift service, in the binary protocol and with a SASL login. */
public final class ThriftConnections {
    private ThriftConnections() {}

    /** Thrift has no ping, so add {@code isAlive} with any cheap call of the service. */
    public static <C extends TServiceClient> ConnectionFactoryBuilder<C> builder(
            ServerAddress server, String mechanism, CallbackHandler login, TServiceClientFactory<C> clients) {
        return ConnectionFactory.builder(() -> new TSocket(server.host(), server.port(), 10_000), socket -> {
                    var sasl = new TSaslClientTransport(mechanism, null, "thrift", server.host(), null, login, socket);
                    sasl.open();
                    return clients.getClient(new TBinaryProtocol(sasl));
                })
                // Thrift has no type of its own for a refused login.
                .isPermanent(failure -> String.valueOf(failure.getMessage()).startsWith("Peer indicated failure"))
                // Only an exception that the service declares, which is a TBase, proves that the whole reply was read.
                .isBroken((client, failure) -> !(failure instanceof TBase))
                .isStale((client, failure) -> failure instanceof TTransportException)
                .close(client -> client.getInputProtocol().getTransport().close())
                .server(server);
    }
}
