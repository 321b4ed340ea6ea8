package dev.connpool.benchmarks.soak;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolException;
import dev.connpool.redis.RedisPool;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Phaser;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.Transaction;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisException;

/**
 * Borrowers of a Redis pool that write, or leave something in their session, which the next must not find.
 * Bursts of calls, some of which are interrupted, outnumber the connections and so are pipelined.
 */
final class RedisScenario extends RedisServerScenario {
    private static final int BURST = 16;

    private final RedisPool redis;
    private final ThreadPoolExecutor bursts =
            new ThreadPoolExecutor(BURST, BURST, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>());

    RedisScenario(Environment environment) throws IOException {
        super("redis", environment);
        redis = environment.closeAtEnd(RedisPool.builder()
                .address(proxy.address())
                .clientConfig(DefaultJedisClientConfig.builder()
                        .timeoutMillis((int) Environment.NETWORK_TIMEOUT.toMillis())
                        .build())
                .pool(Environment.POOL)
                .build());
        bursts.prestartAllCoreThreads();
        environment.closeAtEnd((AutoCloseable) bursts::shutdownNow);
    }

    @Override
    void call(int worker, Random random) throws Exception {
        if (worker == 0) {
            burst(random);
        } else {
            call(random, random.nextBoolean());
        }
    }

    private void burst(Random random) throws Exception {
        long borrows = client().stats().borrows();
        List<Future<?>> calls = new ArrayList<>();
        Phaser ready = new Phaser(BURST + 1);
        Thread[] callers = new Thread[BURST];
        for (int i = 0; i < BURST; i++) {
            int index = i;
            calls.add(bursts.submit(() -> {
                callers[index] = Thread.currentThread();
                ready.arriveAndAwaitAdvance(); // The interrupt cannot end this wait.
                call(random, true);
            }));
        }
        ready.arriveAndAwaitAdvance();
        callers[random.nextInt(BURST)].interrupt();
        for (Future<?> call : calls) {
            call.get();
        }
        if (client().stats().borrows() - borrows < 2 * (BURST - 1) && redis.isAvailable()) {
            tally.count("bursts that shared connections");
        }
    }

    private void call(Random random, boolean throughClient) {
        long write = ledger.next();
        String text = Long.toString(write);
        try {
            if (throughClient) {
                expect(text, redis.client().echo(text), "the echo");
                send(write, () -> redis.client().rpush(WRITES, text));
                return;
            }
            try (Jedis jedis = redis.getResource()) {
                expectNewSession(jedis, text);
                if (random.nextInt(4) == 0) {
                    leaveState(jedis, text, random);
                } else {
                    // A watch that was inherited would abort this, since the list keeps changing.
                    Transaction transaction = jedis.multi();
                    transaction.rpush(WRITES, text);
                    send(write, () -> expect(true, transaction.exec() != null, "whether the transaction ran"));
                }
            }
        } catch (JedisException e) {
            if (!(e instanceof JedisConnectionException)
                    && !String.valueOf(e.getMessage()).matches("(?s).*LOADING.*")) {
                throw e;
            }
            tally.count("calls failed");
        }
    }

    private void send(long write, Runnable command) {
        try {
            command.run();
            ledger.acknowledged(write);
        } catch (JedisConnectionException e) {
            if (!(e.getCause() instanceof PoolException)) {
                ledger.unknown(write);
            }
            throw e;
        }
    }

    private static void expectNewSession(Jedis jedis, String text) {
        expect(text, jedis.echo(text), "the echo");
        String session = jedis.clientInfo();
        if (!List.of(session.split(" ")).containsAll(List.of("name=", "flags=N", "db=0", "multi=-1"))) {
            throw new AssertionError("The session is " + session);
        }
    }

    private void leaveState(Jedis jedis, String text, Random random) {
        switch (random.nextInt(5)) {
            case 0 -> jedis.select(1);
            case 1 -> jedis.clientSetname("borrower" + text);
            case 2 -> jedis.watch(WRITES);
            case 3 -> jedis.multi().rpush(WRITES, text);
            default -> jedis.getConnection().sendCommand(Command.ECHO, "unread");
        }
        tally.count("sessions left changed");
    }

    /** The pool that max-active limits. Nothing here blocks. */
    @Override
    ConnectionPool<?> client() {
        return redis.pools().get(0);
    }
}
