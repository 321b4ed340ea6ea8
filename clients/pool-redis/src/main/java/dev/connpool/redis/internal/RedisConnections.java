package dev.connpool.redis.internal;

import dev.connpool.core.ResettingConnectionFactory;
import dev.connpool.core.ServerAddress;
import java.security.cert.CertificateException;
import java.util.regex.Pattern;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.exceptions.JedisAccessControlException;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.exceptions.JedisValidationException;

/** Opens Jedis connections, and lets none be lent again with a borrower's state on it. */
public final class RedisConnections implements ResettingConnectionFactory<TrackedConnection> {
    /** Redis's refusals of a login, a database or a protocol. Others pass, such as LOADING and "max number of clients". */
    private static final Pattern WRONG_SETTING = Pattern.compile(
            "WRONGPASS|NOAUTH|NOPERM|NOPROTO|ERR (AUTH|Client sent AUTH|invalid password|DB index|SELECT is not)");

    private final ServerAddress address;
    private final JedisClientConfig config;

    /** Connections to {@code address}, set up as {@code config} says. */
    public RedisConnections(ServerAddress address, JedisClientConfig config) {
        this.address = address;
        this.config = config;
    }

    @Override
    public TrackedConnection open() {
        TrackedConnection connection = connect();
        try {
            // Without a password in the settings, nothing so far has shown whether Redis wants one.
            ping(connection);
            return connection;
        } catch (RuntimeException refused) {
            connection.quit();
            throw refused;
        }
    }

    private TrackedConnection connect() {
        try {
            return new TrackedConnection(new HostAndPort(address.host(), address.port()), config);
        } catch (JedisException failure) {
            // Redis quotes the arguments of an unknown command, and those of HELLO and AUTH hold the password.
            for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
                if (String.valueOf(cause.getMessage()).startsWith("ERR unknown command")) {
                    throw new JedisValidationException("The server lacks a command that the settings need: HELLO for a"
                            + " protocol, AUTH for a password, or SELECT for a database");
                }
            }
            // Jedis attaches a refused connect as suppressed.
            // As the cause, it has the pool look for the server more often.
            if (failure.getCause() == null && failure.getSuppressed().length > 0) {
                throw new JedisConnectionException(failure.getMessage(), failure.getSuppressed()[0]);
            }
            throw failure;
        }
    }

    @Override
    public boolean isPermanent(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof CertificateException
                    || cause instanceof JedisValidationException
                    || (cause instanceof JedisDataException
                            && WRONG_SETTING
                                    .matcher(String.valueOf(cause.getMessage()))
                                    .lookingAt())) {
                return true;
            }
        }
        return false;
    }

    @Override
    public boolean isAlive(TrackedConnection connection) {
        ping(connection);
        return true;
    }

    private static void ping(TrackedConnection connection) {
        try {
            connection.ping();
        } catch (JedisAccessControlException refused) {
            // An ACL user may lack PING. That refusal still proves the connection and the login.
            if (!String.valueOf(refused.getMessage()).startsWith("NOPERM")) {
                throw refused;
            }
        }
    }

    @Override
    public boolean needsReset(TrackedConnection connection) {
        return !connection.isClean() || connection.hasOtherTimeoutThan(config.getSocketTimeoutMillis());
    }

    @Override
    public void reset(TrackedConnection connection) {
        if (!connection.isClean()) {
            throw new IllegalStateException("The connection is broken or was left with state");
        }
        connection.setSoTimeout(config.getSocketTimeoutMillis());
    }

    @Override
    public void close(TrackedConnection connection) {
        connection.quit();
    }

    @Override
    public String server() {
        return address.toString();
    }
}
