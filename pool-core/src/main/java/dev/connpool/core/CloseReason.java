package dev.connpool.core;

/** Why the pool closed a connection. */
public enum CloseReason {
    /** A borrower discarded it, or its reset failed. */
    BROKEN,
    /** It failed validation. */
    DEAD,
    /** It was idle for {@code idle-timeout}, or was opened only to test the server. */
    IDLE,
    /** It reached {@code max-lifetime}. */
    LIFETIME,
    /** It reached {@code max-uses}. */
    MAX_USES,
    /** {@link PoolOwner#evictAll} or {@link PoolOwner#suspend} was called. */
    EVICTED,
    /** There was no room for it after a resize or a late open, or another pool needed its room under {@code max-total}. */
    SURPLUS,
    /** Its lease leaked and {@code close-leaks} is set. */
    LEAKED,
    /** The pool closed. */
    SHUTDOWN
}
