package dev.connpool.redis.internal;

import dev.connpool.core.ServerAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import redis.clients.jedis.BuilderFactory;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.RedisCredentials;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.exceptions.JedisValidationException;

/** Asks sentinels where the primary is, and listens to them for a failover. */
public final class Sentinels {
    /** A subscription that has heard nothing for this long is made anew, in case a firewall has dropped it. */
    private static final int QUIET_MILLIS = 60_000;

    private final String primaryName;
    private final List<HostAndPort> nodes;
    private final JedisClientConfig config;
    private final List<Listener> listeners = new ArrayList<>();

    /** The last to answer or to announce a failover. The others may not know of that failover yet. */
    private volatile int askFirst;

    /** The sentinels at {@code nodes}, which know the primary as {@code primaryName}. */
    public Sentinels(
            String primaryName, List<ServerAddress> nodes, JedisClientConfig ofPrimary, RedisCredentials login) {
        this.primaryName = primaryName;
        this.nodes = nodes.stream().map(RedisConnections::hostAndPort).toList();
        this.config = DefaultJedisClientConfig.builder()
                .from(ofPrimary)
                .credentials(login)
                .database(0)
                .build();
    }

    String primaryName() {
        return primaryName;
    }

    /** The answer of the first sentinel that has one. */
    HostAndPort primary() {
        List<JedisException> failures = new ArrayList<>();
        int first = askFirst;
        for (int i = 0; i < nodes.size(); i++) {
            int index = (first + i) % nodes.size();
            try {
                HostAndPort primary = ask(nodes.get(index));
                if (index != first) {
                    askFirst = index;
                }
                return primary;
            } catch (JedisException failure) {
                failures.add(failure);
            }
        }
        // A sentinel that refuses says more about what is wrong than one that is down.
        JedisException cause = failures.stream()
                .filter(failure -> !(failure instanceof JedisConnectionException))
                .findFirst()
                .orElse(failures.get(0));
        throw new JedisConnectionException(
                "None of the sentinels " + nodes + " named the primary: " + cause.getMessage(), cause);
    }

    private HostAndPort ask(HostAndPort node) {
        try (TrackedConnection sentinel = connect(new RedisSocket(node, config))) {
            List<String> address = BuilderFactory.STRING_LIST.build(
                    sentinel.executeCommand(new CommandArguments(Protocol.Command.SENTINEL)
                            .add("get-master-addr-by-name")
                            .add(primaryName)));
            if (address == null || address.size() != 2) {
                throw new JedisValidationException(node + " monitors no primary called '" + primaryName + "'");
            }
            return new HostAndPort(address.get(0), Integer.parseInt(address.get(1)));
        }
    }

    private TrackedConnection connect(RedisSocket socket) {
        return RedisConnections.connect(socket, config, () -> {}, Runnable::run);
    }

    /** Runs {@code check} whenever the primary may have moved. It listens to all, since they learn of that seconds apart. */
    synchronized void listen(Runnable check) {
        for (int i = listeners.size(); i < nodes.size(); i++) {
            Listener listener = new Listener(i, check);
            listeners.add(listener);
            listener.start();
        }
    }

    synchronized boolean isListening() {
        return !listeners.isEmpty();
    }

    synchronized void stopListening() {
        for (Listener listener : listeners) {
            listener.interrupt();
            listener.socket.abort();
        }
        listeners.clear();
    }

    private final class Listener extends Thread {
        private final int index;
        private final Runnable check;
        private final RedisSocket socket;

        Listener(int index, Runnable check) {
            super(null, null, "connpool-sentinel-" + nodes.get(index), 0, false);
            setDaemon(true);
            this.index = index;
            this.check = check;
            this.socket = new RedisSocket(nodes.get(index), config);
        }

        @Override
        public void run() {
            try {
                while (true) {
                    subscribe();
                    TimeUnit.SECONDS.sleep(1);
                }
            } catch (InterruptedException stopped) {
                // The pool is suspended or closed.
            }
        }

        private void subscribe() {
            try (TrackedConnection sentinel = connect(socket)) {
                sentinel.executeCommand(new CommandArguments(Protocol.Command.SUBSCRIBE).add("+switch-master"));
                sentinel.setSoTimeout(QUIET_MILLIS);
                while (!isInterrupted()) {
                    check.run(); // The first time, for a failover that came before the subscription.
                    if (sentinel.getMultiBulkReply().get(2).startsWith(primaryName + " ")) {
                        askFirst = index;
                    }
                }
            } catch (RuntimeException lost) {
                // Another sentinel will tell. If none can be reached, the next open reports why.
            }
        }
    }
}
