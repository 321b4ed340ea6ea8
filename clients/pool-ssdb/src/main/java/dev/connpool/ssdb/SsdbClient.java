package dev.connpool.ssdb;

import static dev.connpool.client.Arguments.notNull;

import dev.connpool.client.ClientOptions;
import dev.connpool.core.CallObserver;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.ForwardingPoolOwner;
import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.PoolOwner;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.ServerAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A thread-safe SSDB client, for text in UTF-8. Each call borrows a pooled connection for its own length, or shares one
 * when all are busy, so one client serves a whole application. {@link RawCommands} lists how calls fail.
 */
public class SsdbClient extends ForwardingPoolOwner implements SsdbCommands<String, String> {
    /** The masters, which alone decide whether the client is available, and then the replicas if there are any. */
    private final List<ServerGroup> groups;

    private final CommandView<String, String> text;

    /** Not private, so that a framework can proxy the class. */
    SsdbClient(List<ServerGroup> groups, CallObserver observer) {
        super(groups.get(0).pool);
        this.groups = groups;
        this.text = new CommandView<>(groups, observer, false, SsdbCodec.TEXT, SsdbCodec.TEXT);
    }

    /** A builder, which needs at least an address. */
    public static Builder builder() {
        return new Builder();
    }

    /** The same commands on the same pool, with text keys and values of bytes. */
    public SsdbCommands<String, byte[]> bytes() {
        return with(SsdbCodec.TEXT, SsdbCodec.BYTES);
    }

    /** The same commands on the same pool, with bytes for keys and values. */
    public SsdbCommands<byte[], byte[]> binary() {
        return with(SsdbCodec.BYTES, SsdbCodec.BYTES);
    }

    /** The same commands on the same pool, for any types of keys and values. */
    public <K, V> SsdbCommands<K, V> with(SsdbCodec<K> keys, SsdbCodec<V> values) {
        return new CommandView<>(groups, text.observer(), false, notNull(keys, "keys"), notNull(values, "values"));
    }

    @Override
    public SsdbReply request(String command, Object... arguments) {
        return text.request(command, arguments);
    }

    @Override
    public SsdbPipeline<String, String> pipeline() {
        return text.pipeline();
    }

    @Override
    public SsdbCommands<String, String> allowingStaleReads() {
        return text.allowingStaleReads();
    }

    @Override
    public SsdbCodec<String> keyCodec() {
        return text.keyCodec();
    }

    @Override
    public SsdbCodec<String> valueCodec() {
        return text.valueCodec();
    }

    @Override
    protected List<? extends PoolOwner> delegates() {
        return groups.stream().map(group -> group.pool).toList();
    }

    @Override
    public void reconfigure(PoolSettings settings) {
        groups.forEach(group -> group.pool.reconfigure(group.adapt(notNull(settings, "settings"))));
    }

    @Override
    public void close(Duration drainTimeout) {
        // All pools drain at once. Each pool's own close then knows how to wait, even on a listener's thread.
        CompletableFuture<Void> unused = closeAsync(drainTimeout);
        super.close(drainTimeout);
    }

    @Override
    public CompletableFuture<Void> closeAsync(Duration drainTimeout) {
        return CompletableFuture.allOf(groups.stream()
                .map(group -> group.pool.closeAsync(drainTimeout))
                .toArray(CompletableFuture<?>[]::new));
    }

    /** The settings of a client. A bad one throws {@link InvalidSettingException}. */
    public static final class Builder {
        private static final int DEFAULT_PORT = 8888;

        final ClientOptions options = new ClientOptions("ssdb");
        List<ServerAddress> masters = List.of();
        List<ServerAddress> replicas = List.of();
        String password = "";
        boolean autoPipelining = true;

        /** Lower in tests, whose server cuts its replies far below 1 GiB. */
        long maxReply = ReplyDecoder.MAX_REPLY;

        private Builder() {}

        /**
         * The server, as {@code host} or {@code host:port}; the default port is 8888. Several, separated by commas, are
         * masters that replicate each other. Calls then go to the first that can be reached, and return to an earlier
         * one once it has caught up.
         */
        public Builder address(String address) {
            masters = parse("address", List.of(notNull(address, "address")));
            return this;
        }

        /** Servers for {@linkplain SsdbCommands#allowingStaleReads reads that may be stale}. They never get a write. */
        public Builder replicas(String... addresses) {
            return replicas(Arrays.asList(notNull(addresses, "replicas")));
        }

        /** As {@link #replicas(String...)}. An entry may hold several addresses, separated by commas. */
        public Builder replicas(Collection<String> addresses) {
            notNull(addresses, "replicas").forEach(address -> notNull(address, "each of the replicas"));
            replicas = addresses.stream().allMatch(String::isBlank) ? List.of() : parse("replicas", addresses);
            return this;
        }

        /**
         * The servers' {@code auth} setting, sent on each new connection; null or empty for none. White space around
         * it is dropped, as the server drops it from its own.
         */
        public Builder password(@Nullable String password) {
            this.password = password == null ? "" : password.trim();
            return this;
        }

        /** Whether small calls share connections when all are busy, as they do by default, or wait for one. */
        public Builder autoPipelining(boolean enabled) {
            autoPipelining = enabled;
            return this;
        }

        /** How long to wait for a connection, and for an answer that another server could give; 2 seconds by default. */
        public Builder connectTimeout(Duration timeout) {
            options.connectTimeout(timeout);
            return this;
        }

        /** How long the server may neither send nor take a byte during a call; 30 seconds by default. A retry gets what is left of it. */
        public Builder networkTimeout(Duration timeout) {
            options.networkTimeout(timeout);
            return this;
        }

        /** The settings of each server's pool. */
        public Builder pool(PoolSettings settings) {
            options.pool(settings);
            return this;
        }

        /** The name in messages and meter tags; "ssdb" by default. */
        public Builder name(String name) {
            options.name(name);
            return this;
        }

        /** Watches each call, for traces and timers. */
        public Builder observer(CallObserver observer) {
            options.observer(observer);
            return this;
        }

        /** Creates the client and opens its first connections, as {@link ConnectionPool#create} does. */
        public SsdbClient build() {
            if (masters.isEmpty()) {
                throw new InvalidSettingException("address is not set: give the SSDB server's host:port", "address");
            }
            for (ServerAddress replica : replicas) {
                if (masters.contains(replica)) {
                    throw new InvalidSettingException(
                            "replicas has " + replica + ", which address names as a master", "replicas", "address");
                }
            }
            List<ServerGroup> groups = new ArrayList<>(List.of(new ServerGroup(this, null)));
            try {
                if (!replicas.isEmpty()) {
                    groups.add(new ServerGroup(this, groups.get(0)));
                }
                return new SsdbClient(groups, options.observer());
            } catch (RuntimeException | Error e) {
                groups.get(0).pool.close(Duration.ZERO);
                throw e;
            }
        }

        private static List<ServerAddress> parse(String setting, Collection<String> addresses) {
            if (addresses.stream().anyMatch(address -> address.contains("@"))) {
                // Not quoted, unlike other malformed addresses: what precedes the @ is a password.
                throw new InvalidSettingException(setting + " must be host:port; set the password by itself", setting);
            }
            return ServerAddress.parseAll(setting, addresses, DEFAULT_PORT);
        }
    }
}
