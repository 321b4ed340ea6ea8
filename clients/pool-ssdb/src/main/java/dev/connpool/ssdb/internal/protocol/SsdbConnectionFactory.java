package dev.connpool.ssdb.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.connpool.client.TimedSocket;
import dev.connpool.client.Watchdog;
import dev.connpool.core.ConnectionActivity;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ServerAddress;
import java.io.IOException;
import java.util.List;

/** Opens connections that are ready for use: connected, authenticated and known to speak SSDB. */
public final class SsdbConnectionFactory implements ConnectionFactory<SsdbConnection> {
    private static final Request PING = Request.trusted("ping", List.of());

    private final ServerAddress address;
    private final Request greeting;
    private final String refusal;
    private final Watchdog watchdog;
    private final boolean replaceable;
    private final long maxReply;

    /** The server refused the greeting, which it does only for a wrong or missing password. */
    private static final class PasswordException extends IOException {
        private static final long serialVersionUID = 1L;

        PasswordException(String message) {
            super(message);
        }
    }

    /** A server that is {@code replaceable} by another gets only {@code connect-timeout} to show that it is alive. */
    public SsdbConnectionFactory(
            ServerAddress address, String password, Watchdog watchdog, boolean replaceable, long maxReply) {
        this.address = address;
        this.watchdog = watchdog;
        this.replaceable = replaceable;
        this.maxReply = maxReply;
        if (password.isEmpty()) {
            greeting = PING;
            refusal = "the server asks for a password, and none is set";
        } else {
            greeting = Request.trusted("auth", List.of(password.getBytes(UTF_8)));
            refusal = "the server refused the password";
        }
    }

    @Override
    public String server() {
        return address.toString();
    }

    @Override
    public SsdbConnection open() throws IOException {
        TimedSocket socket = null;
        boolean ready = false;
        try {
            socket = TimedSocket.connect(address, watchdog);
            SsdbConnection connection = new SsdbConnection(socket, maxReply);
            ready = accepts(connection, greeting);
            if (ready) {
                return connection;
            }
        } catch (IOException e) {
            throw new IOException("no SSDB answers at " + address + ": " + e, e);
        } finally {
            if (!ready && socket != null) {
                socket.close();
            }
        }
        throw new PasswordException(refusal);
    }

    @Override
    public boolean isPermanent(Throwable failure) {
        return failure instanceof PasswordException;
    }

    @Override
    public boolean isAlive(SsdbConnection connection) throws IOException {
        return accepts(connection, PING);
    }

    @Override
    public ConnectionActivity activity(SsdbConnection connection) {
        return connection.activity();
    }

    private boolean accepts(SsdbConnection connection, Request request) throws IOException {
        return Status.isOk(connection.ask(request, replaceable));
    }
}
