package dev.connpool.core;

import java.time.Duration;
import java.util.List;

/** A lease that is out, and who has it. Do not implement this: releases add methods. */
public interface HeldLease {

    /** The name of the thread that borrowed it; empty if a future did. */
    String thread();

    /** How long, to within a quarter of a second. */
    Duration heldFor();

    /** The stack of the borrow, from the application's first frame. It is empty if a busy pool did not record it. */
    List<StackTraceElement> borrowedAt();

    /** Where that thread is now, from the application's first frame. Only {@link PoolOwner#holders} finds this out. */
    List<StackTraceElement> stack();

    /**
     * What the connection is doing, such as {@code idle in a transaction for 4.0 s}; empty if the client cannot tell. Only
     * {@link PoolOwner#holders} finds this out.
     */
    String activity();
}
