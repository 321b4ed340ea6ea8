/** Serves FastDFS files from Spring MVC and WebFlux, and gives the client's failures their HTTP status. */
@NullMarked
package dev.connpool.autoconfigure.web;

import org.jspecify.annotations.NullMarked;
