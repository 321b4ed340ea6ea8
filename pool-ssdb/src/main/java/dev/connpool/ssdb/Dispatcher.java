package dev.connpool.ssdb;

import dev.connpool.core.CallObserver;
import dev.connpool.core.ConnectionPool;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Where every call of a client passes: it is observed, and sent by itself or together with other threads' calls. */
final class Dispatcher {
    private final ConnectionPool<SsdbConnection> pool;
    private final CallObserver observer;
    private final Exchanger exchanger;
    private final Map<String, Combiner> combiners = new HashMap<>();
    private final AtomicInteger running = new AtomicInteger();

    Dispatcher(ConnectionPool<SsdbConnection> pool, CallObserver observer) {
        this.pool = pool;
        this.observer = observer;
        this.exchanger = new Exchanger(pool);
        if (Combiner.suits(pool.settings())) {
            ReadCombiner.COMMANDS.forEach(read -> combiners.put(read, new ReadCombiner(exchanger, Combiner.PATIENCE)));
            WriteCombiner.MERGING.forEach(
                    write -> combiners.put(write, new WriteCombiner(exchanger, Combiner.PATIENCE, true)));
            Combiner pipelined = new WriteCombiner(exchanger, Combiner.PATIENCE, false);
            WriteCombiner.PIPELINED.forEach(write -> combiners.put(write, pipelined));
        }
    }

    /** Runs one command, and throws if the server refuses it. */
    SsdbReply send(Request request) {
        return observed(
                request.verb().name(), () -> route(request, running.get()).orThrow());
    }

    private SsdbReply route(Request request, int callers) {
        if (callers == 1) {
            return exchanger.exchange(pool.acquire(), request, connection -> connection.exchangeAlone(request));
        }
        Combiner combiner = callers > pool.settings().maxActive() ? combiners.get(request.command()) : null;
        if (combiner != null
                && combiner.takes(request, callers)
                && !Thread.currentThread().isInterrupted()) {
            return combiner.send(request, callers);
        }
        return exchanger.exchange(pool.acquire(), request);
    }

    /** Runs a pipeline on one connection. The observer also sees what {@code check} throws. */
    List<SsdbReply> send(List<Request> requests, UnaryOperator<List<SsdbReply>> check) {
        return observed("pipeline", () -> {
            Batch batch = new Batch(requests);
            boolean readOnly =
                    requests.stream().allMatch(request -> request.verb().readOnly());
            List<List<byte[]>> replies = exchanger.exchange(
                    pool.acquire(), "pipeline", readOnly, connection -> batch.runInOrder(connection::exchange));
            return check.apply(IntStream.range(0, requests.size())
                    .mapToObj(i -> exchanger.reply(requests.get(i), replies.get(i)))
                    .toList());
        });
    }

    private <R> R observed(String operation, Supplier<R> work) {
        try (CallObserver.Call call = observer.start(pool.name(), operation)) {
            call.server(pool.server());
            running.incrementAndGet();
            try {
                return work.get();
            } catch (RuntimeException | Error e) {
                call.failed(e);
                throw e;
            } finally {
                running.decrementAndGet();
            }
        }
    }
}
