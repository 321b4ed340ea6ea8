package dev.connpool.redis.internal;

import dev.connpool.core.ConnectionActivity;
import dev.connpool.core.ResettingConnectionFactory;
import dev.connpool.core.ServerAddress;
import java.lang.System.Logger.Level;
import java.security.cert.CertificateException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.exceptions.JedisValidationException;
import redis.clients.jedis.util.SafeEncoder;

/** Opens Jedis connections to the primary, and lets none be lent again with a borrower's state on it. */
public final class RedisConnections implements ResettingConnectionFactory<TrackedConnection> {
    private static final System.Logger LOG = System.getLogger("dev.connpool.redis");

    /** Redis's refusals of a login, a database or a protocol. Others pass, such as LOADING and "max number of clients". */
    private static final Pattern WRONG_SETTING = Pattern.compile(
            "WRONGPASS|NOAUTH|NOPERM|NOPROTO|ERR (AUTH|Client sent AUTH|invalid password|DB index|SELECT is not)");

    /** Refusals by a server that took the login and serves other commands: the ACL, a failed snapshot, a long script. */
    private static final Pattern ALIVE_BUT_REFUSING = Pattern.compile("NOPERM|MISCONF|BUSY |ERR unknown command");

    /** A pool that is meant to be on a replica must not lose all its connections with each stray write. */
    private static final long NANOS_BETWEEN_EVICTIONS = TimeUnit.SECONDS.toNanos(1);

    private final JedisClientConfig config;
    private final @Nullable Sentinels sentinels;
    private final Executor workers;
    private final Set<TrackedConnection> open = ConcurrentHashMap.newKeySet();

    /** Lets one thread at a time ask the sentinels, so that an older answer cannot overwrite a newer one. */
    private final Lock locating = new ReentrantLock();

    private volatile HostAndPort address;
    private volatile boolean located;
    private volatile Runnable evictAll = () -> {};
    private volatile long evictedAt = System.nanoTime() - NANOS_BETWEEN_EVICTIONS;

    /** Connections to the primary that {@code sentinels} name, or without them to {@code address}. */
    public RedisConnections(
            ServerAddress address, @Nullable Sentinels sentinels, JedisClientConfig config, Executor workers) {
        this.address = hostAndPort(address);
        this.sentinels = sentinels;
        this.config = config;
        this.workers = workers;
    }

    static HostAndPort hostAndPort(ServerAddress address) {
        return new HostAndPort(address.host(), address.port());
    }

    /** Where connections lead, as last known. */
    HostAndPort address() {
        return address;
    }

    /** Takes what to do when the server has stopped being the primary. */
    void onDemotion(Runnable evictAll) {
        this.evictAll = evictAll;
    }

    /** The primary that was last named is tried first, so that it is served even while every sentinel is down. */
    @Override
    public TrackedConnection open() {
        if (sentinels == null) {
            return open(address);
        }
        if (!located || !sentinels.isListening()) {
            return open(locate(sentinels));
        }
        HostAndPort known = address;
        try {
            return open(known);
        } catch (JedisException failure) {
            if (locate(sentinels).equals(known)) {
                throw failure;
            }
            return open(address);
        }
    }

    private TrackedConnection open(HostAndPort target) {
        TrackedConnection connection = connect(new RedisSocket(target, config), config, this::replicaMet, workers);
        open.add(connection);
        try {
            // Without a password in the settings, nothing so far has shown whether Redis wants one.
            ask(connection, Protocol.Command.PING);
            if (sentinels != null && !(isPrimary(connection) && target.equals(address))) {
                throw new JedisConnectionException(target + " is not the primary, though a sentinel has named it");
            }
            return connection;
        } catch (RuntimeException refused) {
            close(connection);
            throw refused;
        }
    }

    /** Asks where the primary is, and leaves one that has been replaced. */
    HostAndPort locate(Sentinels sentinels) {
        try {
            locating.lockInterruptibly();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new JedisConnectionException("The sentinels did not answer in time", e);
        }
        try {
            HostAndPort primary = sentinels.primary();
            boolean moved = located && !primary.equals(address);
            address = primary;
            located = true;
            if (moved) {
                LOG.log(Level.WARNING, "The Redis primary '" + sentinels.primaryName() + "' has moved to " + primary);
                List<TrackedConnection> outdated = present();
                evictAll.run();
                // Those in use too: the old primary would confirm writes that are then lost, or never answer.
                outdated.forEach(connection -> connection.socket().abort());
            }
            return primary;
        } finally {
            locating.unlock();
        }
    }

    /** If the server will not say, the sentinel is believed. */
    private static boolean isPrimary(TrackedConnection connection) {
        return !(ask(connection, Protocol.Command.ROLE) instanceof List<?> role)
                || SafeEncoder.encode((byte[]) role.get(0)).equals("master");
    }

    /** New connections look the name or the primary up again. */
    private void replicaMet() {
        long now = System.nanoTime();
        if (now - evictedAt >= NANOS_BETWEEN_EVICTIONS) {
            evictedAt = now;
            evictAll.run();
        }
    }

    /** The connections that are open now, in both pools. */
    List<TrackedConnection> present() {
        return List.copyOf(open);
    }

    static TrackedConnection connect(
            RedisSocket socket, JedisClientConfig config, Runnable onReadOnly, Executor workers) {
        try {
            return new TrackedConnection(socket, config, onReadOnly, workers);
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
        ask(connection, Protocol.Command.PING);
        return true;
    }

    /** The reply, or null if a server that is alive refuses the command. */
    private static @Nullable Object ask(TrackedConnection connection, Protocol.Command command) {
        try {
            return connection.executeCommand(command);
        } catch (JedisDataException refused) {
            if (ALIVE_BUT_REFUSING.matcher(String.valueOf(refused.getMessage())).lookingAt()) {
                return null;
            }
            throw refused;
        }
    }

    @Override
    public boolean needsReset(TrackedConnection connection) {
        return !connection.isInterchangeable() || connection.hasMetReplica();
    }

    @Override
    public void reset(TrackedConnection connection) {
        if (!connection.isClean() || connection.hasMetReplica()) {
            throw new IllegalStateException("The connection is broken, leads to a replica or was left with state");
        }
        connection.setSoTimeout(config.getSocketTimeoutMillis());
    }

    @Override
    public void close(TrackedConnection connection) {
        connection.quit();
        open.remove(connection);
    }

    @Override
    public ConnectionActivity activity(TrackedConnection connection) {
        return connection.activity();
    }
}
