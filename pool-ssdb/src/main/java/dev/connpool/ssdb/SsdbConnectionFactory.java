package dev.connpool.ssdb;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ServerAddress;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Opens connections that are ready for use: connected, authenticated and known to speak SSDB. */
final class SsdbConnectionFactory implements ConnectionFactory<SsdbConnection> {
    private static final Request PING = Request.trusted("ping", List.of());

    private final ServerAddress address;
    private final Request greeting;
    private final String refusal;
    private final Duration connectTimeout;
    private final long timeoutNanos;
    private final long maxReply;

    SsdbConnectionFactory(
            ServerAddress address, String password, Duration connectTimeout, Duration networkTimeout, long maxReply) {
        this.address = address;
        this.connectTimeout = connectTimeout;
        this.timeoutNanos = TimeUnit.NANOSECONDS.convert(networkTimeout);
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
        SsdbConnection connection = null;
        try {
            // Resolved on each open, so that a name that moves is followed.
            InetSocketAddress resolved = new InetSocketAddress(address.host(), address.port());
            connection = SsdbConnection.open(resolved, connectTimeout, maxReply);
            if (accepts(connection, greeting)) {
                return connection;
            }
        } catch (IOException e) {
            if (connection != null) {
                connection.close();
            }
            throw new IOException("no SSDB answers at " + address + ": " + e, e);
        }
        connection.close();
        throw new IOException(refusal);
    }

    @Override
    public boolean isAlive(SsdbConnection connection) throws IOException {
        return accepts(connection, PING);
    }

    private boolean accepts(SsdbConnection connection, Request request) throws IOException {
        return SsdbReply.isOk(
                connection.exchange(List.of(request), timeoutNanos).get(0));
    }
}
