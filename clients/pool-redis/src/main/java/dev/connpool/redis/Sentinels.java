package dev.connpool.redis;

import dev.connpool.core.ServerAddress;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.BuilderFactory;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.RedisCredentials;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.exceptions.JedisValidationException;

/** Asks sentinels where the primary is, and listens to them for a failover. */
final class Sentinels {
    private static final System.Logger LOG = System.getLogger("dev.connpool.redis");

    /** A subscription that has heard nothing for this long is made anew, in case a firewall has dropped it. */
    private static final int QUIET_MILLIS = 60_000;

    private final String primaryName;
    private final List<ServerAddress> nodes;
    private final JedisClientConfig config;
    private final Map<Thread, RedisSocket> listeners = new ConcurrentHashMap<>();

    /** Lets one thread at a time ask, so that an older answer cannot overwrite a newer one. */
    private final Lock asking = new ReentrantLock();

    volatile @Nullable ServerAddress lastNamed;
    volatile Runnable onMove = () -> {};

    /** The last to answer or to announce a failover. The others may not know of that failover yet. */
    private volatile int askFirst;

    Sentinels(String primaryName, List<ServerAddress> nodes, JedisClientConfig ofPrimary, RedisCredentials login) {
        this.primaryName = primaryName;
        this.nodes = nodes;
        this.config = DefaultJedisClientConfig.builder()
                .from(ofPrimary)
                .credentials(login)
                .database(0)
                .build();
    }

    /** The primary that was last named is tried first, so that it is served even while every sentinel is down. */
    <C> C withPrimary(Function<ServerAddress, C> open) {
        ServerAddress known = listeners.isEmpty() ? locate() : Objects.requireNonNullElseGet(lastNamed, this::locate);
        try {
            return open.apply(known);
        } catch (JedisException failure) {
            ServerAddress named = locate();
            if (named.equals(known)) {
                throw failure;
            }
            return open.apply(named);
        }
    }

    /** Asks where the primary is, and tells if it has moved. */
    private ServerAddress locate() {
        try {
            asking.lockInterruptibly();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new JedisConnectionException("The sentinels did not answer in time", e);
        }
        try {
            ServerAddress before = lastNamed;
            ServerAddress named = askInTurn();
            lastNamed = named;
            if (before != null && !before.equals(named)) {
                onMove.run(); // First, since writes are lost for as long as logging takes.
                LOG.log(Level.WARNING, "The Redis primary '" + primaryName + "' has moved to " + named);
            }
            return named;
        } finally {
            asking.unlock();
        }
    }

    /** The answer of the first sentinel that has one. */
    private ServerAddress askInTurn() {
        JedisException cause = null;
        int first = askFirst;
        for (int i = 0; i < nodes.size(); i++) {
            int index = (first + i) % nodes.size();
            try {
                ServerAddress primary = ask(nodes.get(index));
                if (index != first) {
                    askFirst = index;
                }
                return primary;
            } catch (JedisException failure) {
                // A sentinel that refuses says more about what is wrong than one that is down.
                cause = cause == null || cause instanceof JedisConnectionException ? failure : cause;
            }
        }
        String reason = Objects.requireNonNull(cause).getMessage();
        throw new JedisConnectionException("None of the sentinels " + nodes + " named the primary: " + reason, cause);
    }

    private ServerAddress ask(ServerAddress node) {
        try (Connection sentinel = connect(new RedisSocket(node, config))) {
            List<String> address = BuilderFactory.STRING_LIST.build(
                    sentinel.executeCommand(new CommandArguments(Protocol.Command.SENTINEL)
                            .add("get-master-addr-by-name")
                            .add(primaryName)));
            if (address == null || address.size() != 2) {
                throw new JedisValidationException(node + " monitors no primary called '" + primaryName + "'");
            }
            return new ServerAddress(address.get(0), Integer.parseInt(address.get(1)));
        }
    }

    private Connection connect(RedisSocket socket) {
        return RedisConnections.connect(() -> new Connection(socket, config));
    }

    /** Starts or stops listening. It listens to all, since they learn of a failover seconds apart. */
    synchronized void listen(boolean wanted) {
        if (!wanted) {
            listeners.keySet().forEach(Thread::interrupt);
            listeners.values().forEach(RedisSocket::abort);
            listeners.clear();
        }
        for (int i = listeners.size(); wanted && i < nodes.size(); i++) {
            int index = i;
            RedisSocket socket = new RedisSocket(nodes.get(i), config);
            Thread thread =
                    new Thread(null, () -> follow(index, socket), "connpool-sentinel-" + nodes.get(i), 0, false);
            thread.setDaemon(true);
            listeners.put(thread, socket);
            thread.start();
        }
    }

    private void follow(int index, RedisSocket socket) {
        while (!Thread.currentThread().isInterrupted()) {
            try (Connection sentinel = connect(socket)) {
                sentinel.executeCommand(new CommandArguments(Protocol.Command.SUBSCRIBE).add("+switch-master"));
                sentinel.setSoTimeout(QUIET_MILLIS);
                while (!Thread.currentThread().isInterrupted()) {
                    locate(); // The first time, for a failover that came before the subscription.
                    if (sentinel.getMultiBulkReply().get(2).startsWith(primaryName + " ")) {
                        askFirst = index;
                    }
                }
            } catch (RuntimeException lost) {
                // Another sentinel will tell. If none can be reached, the next open reports why.
                LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
            }
        }
    }
}
