package dev.connpool.jdbc.autoconfigure;

import dev.connpool.jdbc.Credentials;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Boot's description of the database, on either version of Boot.
 *
 * @param credentials asked for each new connection, so that a rotated password takes effect
 * @param fromProperties whether it comes from {@code spring.datasource.*} rather than from a bean of the application's
 */
record Database(
        @Nullable String name,
        Supplier<String> url,
        Supplier<String> driverClassName,
        Supplier<Credentials> credentials,
        boolean fromProperties) {}
