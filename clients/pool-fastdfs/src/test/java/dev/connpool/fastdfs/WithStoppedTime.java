package dev.connpool.fastdfs;

import static org.awaitility.Awaitility.await;

import dev.connpool.core.PoolSettings;
import dev.connpool.core.Scheduler;
import dev.connpool.test.EmbeddedStorage;
import dev.connpool.test.FastDfsCommand;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** Clients whose connections are all open from the start, and whose clock the test moves. */
abstract class WithStoppedTime extends WithEmbedded {
    static final int POOL_SIZE = 3;

    final StoppedScheduler time = new StoppedScheduler(closing(Scheduler.shared()));

    @Override
    FastDfsClientBuilder builder() {
        return super.builder()
                .scheduler(time)
                .pool(PoolSettings.builder()
                        .maxActive(POOL_SIZE)
                        .initSize(POOL_SIZE)
                        .validateAfter(Duration.ofHours(1))
                        .build());
    }

    @Override
    FastDfsClient client() {
        FastDfsClient client = super.client();
        until(() -> client.pools().stream().allMatch(pool -> pool.stats().idle() == POOL_SIZE));
        return client;
    }

    /** The downloads that each storage has been asked for. */
    List<Long> downloads() {
        return server.storages().stream().map(WithStoppedTime::downloads).toList();
    }

    static long downloads(EmbeddedStorage storage) {
        return storage.requests(FastDfsCommand.DOWNLOAD);
    }

    static <T> Future<T> inBackground(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        new Thread(task).start();
        return task;
    }

    static void until(Callable<Boolean> condition) {
        await().pollInterval(Duration.ofMillis(2)).atMost(Duration.ofMinutes(1)).until(condition);
    }
}
