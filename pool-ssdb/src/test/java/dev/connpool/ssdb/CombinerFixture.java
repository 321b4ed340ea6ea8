package dev.connpool.ssdb;

import static org.awaitility.Awaitility.await;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.ServerAddress;
import dev.connpool.test.EmbeddedSsdb;
import dev.connpool.test.FaultProxy;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;

/** Each test holds the only connection while callers line up, and then lets it go. */
abstract class CombinerFixture {
    static final Duration LONG = Duration.ofSeconds(30);

    record Caller(Thread thread, FutureTask<String> result) {
        String answer() throws Exception {
            return result.get();
        }
    }

    final EmbeddedSsdb server = EmbeddedSsdb.open();
    final FaultProxy proxy = FaultProxy.to("127.0.0.1", server.port());
    final SsdbClient direct = SsdbClient.builder().address(server.address()).build();
    final ConnectionPool<SsdbConnection> pool = ConnectionPool.create(
            "combined",
            new SsdbConnectionFactory(new ServerAddress("127.0.0.1", proxy.port()), "", LONG, LONG),
            PoolSettings.builder()
                    .maxActive(1)
                    .maxWait(LONG.multipliedBy(2))
                    .validateAfter(LONG)
                    .build());
    final Lease<SsdbConnection> held = pool.acquire();
    Combiner combiner;

    @AfterEach
    void close() {
        pool.close(Duration.ZERO);
        direct.close();
        proxy.close();
        server.close();
    }

    Caller call(String command, Object... arguments) {
        FutureTask<String> result = new FutureTask<>(() -> {
            SsdbReply reply = combiner.send(Request.of(command, arguments), 100);
            return reply.text().orElse("miss") + (Thread.interrupted() ? ", interrupted" : "");
        });
        Thread thread = new Thread(result);
        thread.start();
        await().pollInterval(Duration.ofMillis(1)).until(() -> thread.getState() == Thread.State.TIMED_WAITING);
        return new Caller(thread, result);
    }
}
