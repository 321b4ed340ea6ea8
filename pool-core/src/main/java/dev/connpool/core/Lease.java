package dev.connpool.core;

/**
 * The right to use one connection until {@link #close} or {@link #discard}. Any thread may end it, and ending it again
 * does nothing.
 *
 * @param <C> the connection type
 */
public interface Lease<C> extends AutoCloseable {

    /**
     * The connection. Do not keep it beyond the lease.
     *
     * @throws IllegalStateException if the lease has ended, or the pool has taken the connection away
     */
    C get();

    /** Whether this failure calls for {@link #discard}, in the judgement of {@link ConnectionFactory#isBroken}. */
    boolean isBrokenBy(Throwable failure);

    /** Ends the lease of a broken connection, which the pool closes and replaces. */
    void discard();

    /** Ends the lease and returns the connection. */
    @Override
    void close();
}
