package dev.connpool.core;

import org.jspecify.annotations.Nullable;

/**
 * Work done on a borrowed connection.
 *
 * @param <C> the connection type
 * @param <R> the result
 * @param <E> the checked exception that the work may throw
 */
@FunctionalInterface
public interface ConnectionCallback<C, R extends @Nullable Object, E extends Exception> {

    /** Uses the connection, and must not keep it. */
    R apply(C connection) throws E;
}
