/** Real PostgreSQL and MariaDB servers for tests, from the programs that are installed on the machine. */
@NullMarked
package dev.connpool.test.jdbc;

import org.jspecify.annotations.NullMarked;
