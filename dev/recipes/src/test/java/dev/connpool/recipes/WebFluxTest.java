package dev.connpool.recipes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.connpool.core.CloseReason;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.recipes.AsyncServer.Connection;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.server.reactive.ReactorHttpHandlerAdapter;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerRequest;
import org.springframework.web.reactive.function.server.ServerResponse;
import reactor.blockhound.BlockHound;
import reactor.blockhound.BlockingOperationError;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;

/** BlockHound watches Reactor's and Netty's threads throughout. */
class WebFluxTest {
    /** Noted instead of thrown, so that nothing can swallow a report. Only calls made inside the pool count. */
    private static final Queue<Throwable> BLOCKED = new ConcurrentLinkedQueue<>();

    private final AsyncServer server = new AsyncServer();
    private final ConnectionPool<Connection> pool = server.pool(4);

    @BeforeAll
    static void installBlockHound() {
        BlockHound.install(builder -> builder.blockingMethodCallback(method -> {
            Throwable report = new BlockingOperationError(method);
            if (Stream.of(report.getStackTrace())
                    .anyMatch(frame -> frame.getClassName().startsWith("dev.connpool.core"))) {
                BLOCKED.add(report);
            }
        }));
    }

    @AfterEach
    void nothingBlockedAndNothingIsLost() {
        try (pool) {
            server.assertWhole(pool);
            assertThat(BLOCKED).isEmpty();
        } finally {
            BLOCKED.clear();
        }
    }

    @Test
    void blockHoundDoesReportABorrowThatBlocks() {
        List<Lease<Connection>> held = Stream.generate(pool::acquire).limit(4).toList();
        Mono.fromRunnable(() -> pool.acquire(Duration.ofMillis(50)).close())
                .subscribeOn(Schedulers.parallel())
                .onErrorComplete()
                .block();
        held.forEach(Lease::close);
        assertThat(BLOCKED).isNotEmpty();
        BLOCKED.clear();
    }

    private Mono<ServerResponse> handle(ServerRequest request) {
        String text = request.pathVariable("text");
        Duration limit = Duration.ofMillis(Long.parseLong(request.pathVariable("millis")));
        return Reactive.mono(pool, connection -> Mono.fromFuture(connection.echo(text)))
                .timeout(limit)
                .flatMap(reply -> ServerResponse.ok().bodyValue(reply))
                .onErrorResume(
                        TimeoutException.class,
                        late -> ServerResponse.status(503).bodyValue("late"));
    }

    @Test
    void aWebFluxServerAnswersEachRequestOrTimesItOut() {
        var routes =
                RouterFunctions.route().GET("/{text}/{millis}", this::handle).build();
        DisposableServer web = HttpServer.create()
                .host("127.0.0.1")
                .port(0)
                .handle(new ReactorHttpHandlerAdapter(RouterFunctions.toHttpHandler(routes)))
                .bindNow();
        try {
            HttpClient browser = HttpClient.create().host("127.0.0.1").port(web.port());
            List<Lease<Connection>> held =
                    Stream.generate(pool::acquire).limit(4).toList();
            assertThat(get(browser, "/a/20").block()).isEqualTo("late");
            await().until(() -> pool.stats().waiters() == 0);
            held.forEach(Lease::close);

            Flux.range(0, 300)
                    .flatMap(
                            n -> get(browser, "/" + n + "/" + (n % 2 == 0 ? 60_000 : 1 + n % 7))
                                    .doOnNext(reply -> assertThat(reply).isIn("" + n, n % 2 == 0 ? "" + n : "late")),
                            16)
                    .blockLast();
        } finally {
            web.disposeNow();
        }
    }

    private static Mono<String> get(HttpClient browser, String path) {
        return browser.get().uri(path).responseContent().aggregate().asString();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void timeoutsThatCancelBorrowsLoseNoConnectionAndMixNoReplies(boolean streaming) {
        int[] limits = new Random(1).ints(3000, 1, 40).toArray();
        List<Boolean> answered = Flux.range(0, limits.length)
                .flatMap(
                        n -> echo("" + n, streaming)
                                .subscribeOn(Schedulers.parallel())
                                .timeout(Duration.ofMillis(n % 10 == 0 ? 60_000 : limits[n]))
                                .doOnNext(reply -> assertThat(reply).isEqualTo("" + n))
                                .hasElement()
                                .onErrorReturn(TimeoutException.class, false),
                        200)
                .collectList()
                .block();
        assertThat(answered).hasSize(limits.length).contains(true, false);
    }

    private Mono<String> echo(String text, boolean streaming) {
        return streaming
                ? Reactive.flux(
                                pool,
                                connection ->
                                        Mono.fromFuture(connection.echo(text)).flux())
                        .single()
                : Reactive.mono(pool, connection -> Mono.fromFuture(connection.echo(text)));
    }

    @Test
    void aFluxCostsItsConnectionOnlyIfItIsCancelledOrBreaksIt() {
        assertThat(Reactive.flux(pool, connection -> Flux.just(1, 2))
                        .collectList()
                        .block())
                .containsExactly(1, 2);
        assertThatThrownBy(
                        Reactive.flux(pool, connection -> Flux.error(new IllegalStateException("refused")))::blockLast)
                .hasMessage("refused");
        assertThatThrownBy(Reactive.flux(pool, connection -> Flux.error(new IOException()))::blockLast)
                .hasCauseInstanceOf(IOException.class);
        assertThat(Reactive.flux(pool, connection -> Flux.range(0, 1000)).blockFirst())
                .isZero();
        server.assertWhole(pool);
        assertThat(pool.stats().closed(CloseReason.BROKEN)).isEqualTo(2);
    }

    @Test
    void theWorkSeesItsSubscribersContext() {
        Mono<String> user =
                Reactive.mono(pool, connection -> Mono.deferContextual(context -> Mono.just(context.get("user"))));
        assertThat(user.contextWrite(context -> context.put("user", "app")).block())
                .isEqualTo("app");
    }
}
