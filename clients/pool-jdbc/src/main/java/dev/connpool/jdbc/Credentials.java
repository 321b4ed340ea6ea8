package dev.connpool.jdbc;

import org.jspecify.annotations.Nullable;

/**
 * A database login.
 *
 * @param username null leaves it to the URL or the driver
 * @param password null leaves it to the URL or the driver
 */
public record Credentials(
        @Nullable String username, @Nullable String password) {

    /** Leaves the password out. */
    @Override
    public String toString() {
        return "Credentials[username=" + username + "]";
    }
}
