package dev.connpool.recipes

import dev.connpool.core.CloseReason
import java.util.concurrent.atomic.AtomicInteger
import kotlin.random.Random
import kotlinx.coroutines.CoroutineStart
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.future.await
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withTimeoutOrNull
import org.assertj.core.api.Assertions.assertThat
import org.awaitility.Awaitility.await
import org.junit.jupiter.api.AfterEach
import org.junit.jupiter.api.Test

class CoroutinesTest {
    private val servers = AsyncServer()
    private val pool = servers.pool(4)

    @AfterEach
    fun close() = pool.close()

    @Test
    fun waitingLeavesTheThreadFree(): Unit = runBlocking {
        val held = List(4) { pool.acquire() }
        val reply = async(start = CoroutineStart.UNDISPATCHED) { pool.withConnection { it.echo("a").await() } }
        assertThat(pool.stats().waiters()).isOne()
        held.forEach { it.close() }
        assertThat(reply.await()).isEqualTo("a")
    }

    @Test
    fun aLeaseThatArrivesAsItsCoroutineIsCancelledGoesBack(): Unit = runBlocking {
        val held = List(4) { pool.acquire() }
        val waiter = launch(start = CoroutineStart.UNDISPATCHED) { pool.withConnection { error("cancelled before") } }
        held.first().close()
        // This thread is the coroutine's only one, so it cannot resume meanwhile.
        await().until { pool.stats().waiters() == 0 && pool.stats().busy() == 4 }
        waiter.cancelAndJoin()
        held.forEach { it.close() }
        servers.assertWhole(pool)
    }

    @Test
    fun cancelledWorkCostsItsConnectionAndAHarmlessFailureDoesNot(): Unit = runBlocking {
        assertThat(runCatching { pool.withConnection { error("refused") } }.exceptionOrNull()).hasMessage("refused")
        val working = launch(start = CoroutineStart.UNDISPATCHED) { pool.withConnection { awaitCancellation() } }
        working.cancelAndJoin()
        servers.assertWhole(pool)
        assertThat(pool.stats().closed(CloseReason.BROKEN)).isOne()
    }

    @Test
    fun timeoutsLoseNoConnectionAndMixNoReplies() {
        val timeouts = AtomicInteger()
        val random = Random(1)
        runBlocking(Dispatchers.Default) {
            repeat(2000) { n ->
                val millis = if (n % 10 == 0) 60_000L else random.nextLong(1, 60)
                launch {
                    val reply = withTimeoutOrNull(millis) { pool.withConnection { it.echo("$n").await() } }
                    if (reply == null) timeouts.incrementAndGet() else assertThat(reply).isEqualTo("$n")
                }
            }
        }
        assertThat(timeouts.get()).isBetween(1, 1800)
        servers.assertWhole(pool)
    }
}
