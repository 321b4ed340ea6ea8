package dev.connpool.ssdb;

import dev.connpool.core.CallObserver;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.ForwardingPoolOwner;
import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.ServerAddress;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A thread-safe client of one SSDB server, for text in UTF-8. Each call borrows a pooled connection for its own
 * length, so one client serves a whole application. {@link RawCommands} lists how calls fail.
 */
public class SsdbClient extends ForwardingPoolOwner implements SsdbCommands<String, String> {
    private final Dispatcher dispatcher;
    private final SsdbCommands<String, String> text;

    /** Not private, so that a framework can proxy the class. */
    SsdbClient(ConnectionPool<SsdbConnection> pool, Duration networkTimeout, CallObserver observer) {
        super(pool);
        this.dispatcher = new Dispatcher(pool, new Exchanger(pool, networkTimeout, System::nanoTime), observer);
        this.text = new CommandView<>(dispatcher, SsdbCodec.TEXT, SsdbCodec.TEXT);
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
        return new CommandView<>(dispatcher, Objects.requireNonNull(keys), Objects.requireNonNull(values));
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
    public SsdbCodec<String> keyCodec() {
        return text.keyCodec();
    }

    @Override
    public SsdbCodec<String> valueCodec() {
        return text.valueCodec();
    }

    /** The settings of a client. A bad one throws {@link InvalidSettingException}. */
    public static final class Builder {
        private static final int DEFAULT_PORT = 8888;

        private String name = "ssdb";
        private @Nullable ServerAddress address;
        private String password = "";
        private Duration connectTimeout = Duration.ofSeconds(2);
        private Duration networkTimeout = Duration.ofSeconds(30);
        private PoolSettings pool = PoolSettings.builder().build();
        private CallObserver observer = CallObserver.NONE;
        private long maxReply = ReplyDecoder.MAX_REPLY;

        private Builder() {}

        /** The server, as {@code host} or {@code host:port}; the default port is 8888. */
        public Builder address(String address) {
            if (address.contains("@")) {
                // Not quoted, unlike other malformed addresses: what precedes the @ is a password.
                throw new InvalidSettingException("address must be host:port; set the password by itself", "address");
            }
            this.address = ServerAddress.parse("address", address, DEFAULT_PORT);
            return this;
        }

        /**
         * The server's {@code auth} setting, sent on each new connection; null or empty for none. White space around
         * it is dropped, as the server drops it from its own.
         */
        public Builder password(@Nullable String password) {
            this.password = password == null ? "" : password.trim();
            return this;
        }

        /** How long to wait for a TCP connection; 2 seconds by default. */
        public Builder connectTimeout(Duration timeout) {
            connectTimeout = atLeastOneMilli("connect-timeout", timeout);
            return this;
        }

        /** How long the server may neither send nor take a byte during a call; 30 seconds by default. A retry gets what is left of it. */
        public Builder networkTimeout(Duration timeout) {
            networkTimeout = atLeastOneMilli("network-timeout", timeout);
            return this;
        }

        /** The settings of the connection pool. */
        public Builder pool(PoolSettings settings) {
            pool = Objects.requireNonNull(settings, "settings");
            return this;
        }

        /** The pool's name in messages and meter tags; "ssdb" by default. */
        public Builder name(String name) {
            this.name = Objects.requireNonNull(name, "name");
            return this;
        }

        /** Watches each call, for traces and timers. */
        public Builder observer(CallObserver observer) {
            this.observer = Objects.requireNonNull(observer, "observer");
            return this;
        }

        /** For tests, whose server cuts its replies far below 1 GiB. */
        Builder maxReply(long bytes) {
            maxReply = bytes;
            return this;
        }

        /** Creates the client and opens its first connections, as {@link ConnectionPool#create} does. */
        public SsdbClient build() {
            if (address == null) {
                throw new InvalidSettingException("address is not set: give the SSDB server's host:port", "address");
            }
            var factory = new SsdbConnectionFactory(address, password, connectTimeout, networkTimeout, maxReply);
            return new SsdbClient(ConnectionPool.create(name, factory, pool), networkTimeout, observer);
        }

        private static Duration atLeastOneMilli(String setting, Duration timeout) {
            if (timeout.compareTo(Duration.ofMillis(1)) < 0) {
                throw new InvalidSettingException(setting + " must be at least 1ms, but is " + timeout, setting);
            }
            return timeout;
        }
    }
}
