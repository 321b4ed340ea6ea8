package dev.connpool.client;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * What one attempt does with its connection.
 *
 * @param <C> the connection type
 * @param <T> the result
 */
@FunctionalInterface
public interface Exchange<C, T extends @Nullable Object> {
    /** Sends requests and reads their replies. */
    T run(C connection) throws IOException;
}
