package dev.connpool.recipes;

import dev.connpool.core.ConnectionCallback;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ServerAddress;
import javax.security.auth.callback.CallbackHandler;
import javax.security.sasl.SaslException;
import org.apache.thrift.TApplicationException;
import org.apache.thrift.TException;
import org.apache.thrift.TServiceClient;
import org.apache.thrift.TServiceClientFactory;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.protocol.TProtocolException;
import org.apache.thrift.transport.TSaslClientTransport;
import org.apache.thrift.transport.TSocket;
import org.apache.thrift.transport.TTransport;
import org.apache.thrift.transport.TTransportException;

/**
 * Clients of a Thrift service, in the binary protocol and with a SASL login.
 *
 * @param clients the generated {@code Client.Factory}
 * @param ping any cheap call of the service, since Thrift has none of its own
 */
public record ThriftConnections<C extends TServiceClient>(
        ServerAddress address,
        String mechanism,
        CallbackHandler login,
        TServiceClientFactory<C> clients,
        ConnectionCallback<C, ?, TException> ping)
        implements ConnectionFactory<C> {
    private static final int TIMEOUT_MILLIS = 10_000;

    @Override
    public C open() throws TTransportException, SaslException {
        TSocket socket = new TSocket(address.host(), address.port(), TIMEOUT_MILLIS);
        TTransport transport = new TSaslClientTransport(mechanism, null, "thrift", address.host(), null, login, socket);
        try {
            transport.open();
        } catch (TTransportException e) {
            socket.close();
            throw e;
        }
        return clients.getClient(new TBinaryProtocol(transport));
    }

    /** Thrift has no type of its own for a refused login. */
    @Override
    public boolean isPermanent(Throwable failure) {
        return String.valueOf(failure.getMessage()).startsWith("Peer indicated failure");
    }

    @Override
    public boolean isAlive(C client) throws TException {
        ping.apply(client);
        return true;
    }

    /** Only an exception that the service declares proves that the whole reply was read. */
    @Override
    public boolean isBroken(C client, Throwable failure) {
        return !(failure instanceof TException)
                || failure instanceof TTransportException
                || failure instanceof TProtocolException
                || failure instanceof TApplicationException;
    }

    @Override
    public boolean isStale(C client, Throwable failure) {
        return failure instanceof TTransportException;
    }

    @Override
    public void close(C client) {
        client.getInputProtocol().getTransport().close();
    }

    @Override
    public String server() {
        return address.toString();
    }
}
