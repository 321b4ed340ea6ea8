package dev.connpool.core;

import java.time.Duration;
import java.util.List;

/** A lease that has been out for a while. Do not implement this: releases add methods. */
public interface HeldLease {

    /** How long, to within a quarter of a second. */
    Duration heldFor();

    /** The borrower's stack. It is empty unless the pool saw a leak shortly before this borrow. */
    List<StackTraceElement> borrowedAt();
}
