package dev.connpool.core;

import java.time.Duration;
import java.util.List;

/**
 * A lease that has been out for a while.
 *
 * @param heldFor how long, to within a quarter of a second
 * @param borrowedAt the borrower's stack; empty unless the pool saw a leak shortly before this borrow
 */
public record HeldLease(Duration heldFor, List<StackTraceElement> borrowedAt) {}
