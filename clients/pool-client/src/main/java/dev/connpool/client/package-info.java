/**
 * What the FastDFS and SSDB clients share: the socket and its timeouts, the rule for returning a connection, the retry
 * loop, observation and options. It is not an API for applications, and may change in any release.
 */
@NullMarked
package dev.connpool.client;

import org.jspecify.annotations.NullMarked;
