package dev.connpool.core.internal;

/** What a borrower's failure says about the pool's connections. */
enum Damage {
    /** The connection can be lent again. */
    NONE,
    /** The borrower's own work failed, and may have left its connection in any state. */
    THIS_CONNECTION,
    /** The network or the server failed, which may have broken the other connections too. */
    MAYBE_ALL
}
