/** The embedded servers for Spring tests. Only this package needs Spring. */
@NullMarked
package dev.connpool.test.spring;

import org.jspecify.annotations.NullMarked;
