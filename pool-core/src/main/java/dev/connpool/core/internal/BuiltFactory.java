package dev.connpool.core.internal;

import dev.connpool.core.ConnectionCallback;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ConnectionFactoryBuilder.Action;
import dev.connpool.core.ResettingConnectionFactory;
import dev.connpool.core.internal.util.Causes;
import java.util.concurrent.Callable;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What {@link dev.connpool.core.ConnectionFactoryBuilder} builds. */
public class BuiltFactory<C> implements ConnectionFactory<C> {

    /** The methods. Null stands for a default that the pool must be able to tell from an override. */
    public record Lambdas<C>(
            Callable<C> open,
            @Nullable ConnectionCallback<C, Boolean, ?> isAlive,
            @Nullable BiPredicate<C, Throwable> isBroken,
            @Nullable BiPredicate<C, Throwable> isStale,
            Predicate<Throwable> isPermanent,
            Action<C> close,
            String server) {}

    private final Lambdas<C> lambdas;

    private BuiltFactory(Lambdas<C> lambdas) {
        this.lambdas = lambdas;
    }

    public static <C> ConnectionFactory<C> of(Lambdas<C> lambdas, @Nullable Action<C> reset) {
        return reset == null ? new BuiltFactory<>(lambdas) : new Resetting<>(lambdas, reset);
    }

    /** Runs the second step of an open, and closes the result of the first if that fails. */
    public static <S, C> C finishOpening(S first, ConnectionCallback<S, C, ?> second, Action<S> close)
            throws Exception {
        try {
            return second.apply(first);
        } catch (Throwable failure) {
            try {
                close.run(first);
            } catch (Exception closing) {
                Causes.suppress(failure, closing);
            }
            throw failure;
        }
    }

    boolean hasIsAlive() {
        return lambdas.isAlive() != null;
    }

    @Override
    public C open() throws Exception {
        return lambdas.open().call();
    }

    @Override
    public boolean isAlive(C connection) throws Exception {
        return lambdas.isAlive() == null || lambdas.isAlive().apply(connection);
    }

    @Override
    public boolean isBroken(C connection, Throwable failure) {
        return lambdas.isBroken() == null || lambdas.isBroken().test(connection, failure);
    }

    @Override
    public boolean isStale(C connection, Throwable failure) {
        return lambdas.isStale() != null
                ? lambdas.isStale().test(connection, failure)
                : lambdas.isBroken() != null || FactoryDefaults.isNetworkFailure(failure);
    }

    @Override
    public boolean isPermanent(Throwable failure) {
        return lambdas.isPermanent().test(failure);
    }

    @Override
    public void close(C connection) throws Exception {
        lambdas.close().run(connection);
    }

    @Override
    public String server() {
        return lambdas.server();
    }

    private static final class Resetting<C> extends BuiltFactory<C> implements ResettingConnectionFactory<C> {
        private final Action<C> reset;

        Resetting(Lambdas<C> lambdas, Action<C> reset) {
            super(lambdas);
            this.reset = reset;
        }

        @Override
        public C open() throws Exception {
            return finishOpening(
                    super.open(),
                    connection -> {
                        reset(connection);
                        return connection;
                    },
                    this::close);
        }

        @Override
        public void reset(C connection) throws Exception {
            reset.run(connection);
        }
    }
}
