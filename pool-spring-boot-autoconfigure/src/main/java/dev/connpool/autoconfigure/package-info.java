/** Spring Boot auto-configuration: binds {@code pool.*}, and creates and drains the pool beans. */
@NullMarked
package dev.connpool.autoconfigure;

import org.jspecify.annotations.NullMarked;
