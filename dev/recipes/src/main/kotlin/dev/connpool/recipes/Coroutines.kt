package dev.connpool.recipes

import dev.connpool.core.ConnectionPool
import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.future.await

/** Runs [work] on a borrowed connection, and suspends while it waits for one. Cancelling never loses a connection. */
suspend fun <C : Any, R> ConnectionPool<C>.withConnection(work: suspend (C) -> R): R {
    val borrow = acquireAsync()
    val lease = try {
        borrow.await()
    } catch (cancelled: CancellationException) {
        borrow.thenAccept { it.close() } // A lease may have arrived just as the coroutine was cancelled.
        throw cancelled
    }
    try {
        return work(lease.get())
    } catch (failure: Throwable) {
        // The reply to cancelled work may still arrive.
        if (failure is CancellationException) lease.replace()
        if (lease.isBrokenBy(failure)) lease.discard(failure)
        throw failure
    } finally {
        lease.close()
    }
}
