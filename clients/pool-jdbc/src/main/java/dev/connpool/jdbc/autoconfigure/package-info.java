/** The application's {@code DataSource}, from {@code spring.datasource.*} and {@code pool.jdbc.*}. */
@NullMarked
package dev.connpool.jdbc.autoconfigure;

import org.jspecify.annotations.NullMarked;
