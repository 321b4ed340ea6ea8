/**
 * Embedded servers and a fault proxy for tests. They listen on 127.0.0.1 only, need nothing but the
 * JDK, and share no protocol code with the clients that they test.
 */
@NullMarked
package dev.connpool.test;

import org.jspecify.annotations.NullMarked;
