package dev.connpool.core;

import static dev.connpool.core.internal.util.Arguments.notNull;

import dev.connpool.core.internal.BuiltFactory;
import dev.connpool.core.internal.FactoryDefaults;
import java.util.concurrent.Callable;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Makes a {@link ConnectionFactory} of lambdas. Each method stands for the factory's method of the same name, whose default
 * applies unless it is called.
 *
 * @param <C> the connection type
 */
public final class ConnectionFactoryBuilder<C> {

    /**
     * Something that is done to a connection.
     *
     * @param <C> the connection type
     */
    @FunctionalInterface
    public interface Action<C> {
        /** Does it. */
        void run(C connection) throws Exception;
    }

    private final Callable<C> open;
    private @Nullable ConnectionCallback<C, Boolean, ?> isAlive;
    private @Nullable BiPredicate<C, Throwable> isBroken;
    private @Nullable BiPredicate<C, Throwable> isStale;
    private Predicate<Throwable> isPermanent = failure -> false;
    private Action<C> close = FactoryDefaults::close;
    private @Nullable Action<C> reset;
    private String server = "";

    ConnectionFactoryBuilder(Callable<C> open) {
        this.open = notNull(open, "open");
    }

    /** See {@link ConnectionFactory#isAlive}. */
    public ConnectionFactoryBuilder<C> isAlive(ConnectionCallback<C, Boolean, Exception> isAlive) {
        this.isAlive = notNull(isAlive, "isAlive");
        return this;
    }

    /** See {@link ConnectionFactory#isBroken}. */
    public ConnectionFactoryBuilder<C> isBroken(BiPredicate<C, Throwable> isBroken) {
        this.isBroken = notNull(isBroken, "isBroken");
        return this;
    }

    /** See {@link ConnectionFactory#isStale}. */
    public ConnectionFactoryBuilder<C> isStale(BiPredicate<C, Throwable> isStale) {
        this.isStale = notNull(isStale, "isStale");
        return this;
    }

    /** See {@link ConnectionFactory#isPermanent}. */
    public ConnectionFactoryBuilder<C> isPermanent(Predicate<Throwable> isPermanent) {
        this.isPermanent = notNull(isPermanent, "isPermanent");
        return this;
    }

    /** See {@link ConnectionFactory#close}. */
    public ConnectionFactoryBuilder<C> close(Action<C> close) {
        this.close = notNull(close, "close");
        return this;
    }

    /** See {@link ResettingConnectionFactory#reset}. It also runs on each new connection, so that all are lent alike. */
    public ConnectionFactoryBuilder<C> reset(Action<C> reset) {
        this.reset = notNull(reset, "reset");
        return this;
    }

    /** See {@link ConnectionFactory#server}. */
    public ConnectionFactoryBuilder<C> server(ServerAddress server) {
        this.server = notNull(server, "server").toString();
        return this;
    }

    /** The factory, which later calls on this builder do not change. */
    public ConnectionFactory<C> build() {
        return BuiltFactory.of(
                new BuiltFactory.Lambdas<>(open, isAlive, isBroken, isStale, isPermanent, close, server), reset);
    }
}
