package dev.connpool.jdbc;

/**
 * When a return resets the database session: its variables, role, temporary tables, locks and cursors. In each mode, an
 * open transaction is rolled back and what the JDBC setters changed is restored.
 */
public enum SessionReset {
    /** If the borrower's SQL may have changed the session. Queries and updates cost no reset. */
    ON_CHANGE,

    /** After each borrower that ran a statement, for functions and triggers that change the session unseen. */
    ALWAYS,

    /** For a proxy that gives each transaction another session, such as PgBouncer in transaction mode. */
    NEVER
}
