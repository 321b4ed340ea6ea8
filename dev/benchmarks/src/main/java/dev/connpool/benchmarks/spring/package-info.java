/** What the starter costs: meters on a borrow, a scrape, health, start-up and shutdown. */
@NullMarked
package dev.connpool.benchmarks.spring;

import org.jspecify.annotations.NullMarked;
