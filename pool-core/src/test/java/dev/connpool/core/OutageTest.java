package dev.connpool.core;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.connpool.core.FakeServer.Connection;
import java.io.IOException;
import java.net.ConnectException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OutageTest extends PoolFixture {

    @Test
    void afterARestartAtMostOneCallFails() {
        start(sized(8, 8));
        acquire(8).forEach(Lease::close);
        server.restart();
        assertThat(failuresInTwentyCalls()).isEqualTo(1);
    }

    @Test
    void afterARestartAndValidateAfterNoCallFails() {
        start(sized(8, 8));
        acquire(8).forEach(Lease::close);
        server.restart();
        clock.advance(ofSeconds(1));
        assertThat(failuresInTwentyCalls()).isZero();
    }

    private long failuresInTwentyCalls() {
        return Stream.generate(() -> catchThrowable(() -> pool.execute(connection -> {
                    if (connection.dead) {
                        throw new IOException("reset");
                    }
                    return true;
                })))
                .limit(20)
                .filter(Objects::nonNull)
                .count();
    }

    @Test
    void anOutageCostsFewAttemptsAndTwoLogLinesAndEndsWithinASecond() {
        start(sized(4, 8));
        server.goDown();
        clock.advance(ofSeconds(31));
        assertThat(pool.isAvailable()).as("noticed without traffic").isFalse();
        int before = server.attempts.get();
        clock.advance(ofSeconds(60));
        assertThat(server.attempts.get() - before).isBetween(60, 130);
        server.comeBack();
        clock.advance(ofSeconds(1));
        assertThat(pool.isAvailable()).isTrue();
        clock.advance(ofMillis(250));
        assertThat(stats().idle()).isEqualTo(4);
        assertThat(log)
                .satisfiesExactly(
                        down -> assertThat(down).contains("WARNING", "'orders'", "db:1", "refused"),
                        back -> assertThat(back).contains("INFO", "again"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRestartCostsNoBorrow(boolean portClosed) {
        start(sized(4, 4));
        server.restart();
        clock.advance(ofSeconds(1));
        if (portClosed) {
            server.refuseOpens();
        } else {
            server.rejectOpens();
        }
        Background<Lease<Connection>> thread = waiter();
        CompletableFuture<Lease<Connection>> future = pool.acquireAsync();
        clock.advance(ofMillis(4800));
        assertThat(pool.isAvailable()).isFalse();
        assertThatThrownBy(pool::tryAcquire).isInstanceOf(PoolUnavailableException.class);
        server.comeBack();
        clock.advance(ofMillis(100));
        assertThat(List.of(thread.result(), future.getNow(null))).noneMatch(lease -> lease.get().dead);
    }

    @Test
    void eachBorrowerWaitsUntilTheOutageHasLastedItsOwnMaxWait() {
        server.refuseOpens();
        start(sized(1, 4));
        clock.advance(ofSeconds(3));
        Background<Lease<Connection>> usual = waiter();
        CompletableFuture<Lease<Connection>> patient = pool.acquireAsync(ofSeconds(20));
        clock.advance(ofMillis(1999));
        assertThat(stats().waiters()).isEqualTo(2);
        clock.advance(ofMillis(1));
        assertThat(usual.failure()).isInstanceOf(PoolUnavailableException.class).hasRootCauseMessage("refused");
        clock.advance(ofMillis(14_999));
        assertThat(patient).isNotDone();
        clock.advance(ofMillis(1));
        assertThatThrownBy(patient::join).hasCauseInstanceOf(PoolUnavailableException.class);
        assertThat(stats().timeouts()).isZero();
    }

    @Test
    void anOutageBeginsWhenTheLastConnectionIsLostNotWhenTheServerFirstRefusedMore() {
        start(sized(1, 4));
        Lease<Connection> lease = pool.acquire();
        server.rejectOpens();
        pool.acquireAsync().cancel(false);
        clock.advance(ofSeconds(60));
        lease.discard();
        CompletableFuture<Lease<Connection>> waiter = pool.acquireAsync();
        clock.advance(ofSeconds(2));
        server.comeBack();
        clock.advance(ofMillis(100));
        assertThat(waiter.getNow(null).get()).isNotNull();
    }

    @Test
    void aRequiredServerThatComesUpAMomentLaterIsWaitedFor() {
        server.refuseOpens();
        start(sized(2, 4).required(true).suspended(true));
        CompletableFuture<Void> started = pool.resume();
        clock.advance(ofSeconds(3));
        assertThat(started).isNotDone();
        server.comeBack();
        clock.advance(ofMillis(100));
        assertThat(started).isCompleted();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSilentServerHoldsUpTheStartOnlyIfItIsRequired(boolean required) {
        Hang silence = hang();
        server.beforeOpen = silence;
        start(sized(2, 4).required(required).suspended(true));
        CompletableFuture<Void> started = pool.resume();
        clock.advance(ofMillis(2250));
        assertThat(started.isDone()).isEqualTo(!required);
        clock.advance(ofSeconds(7));
        silence.end();
        assertThat(started).isCompleted();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void afterLostOrEvictedConnectionsOneLoginSucceedsBeforeThereAreMany(boolean evicted) {
        start(sized(16, 16));
        List<Lease<Connection>> leases = acquire(16);
        Hang login = hang();
        server.beforeOpen = login;
        server.attempts.set(0);
        if (evicted) {
            pool.evictAll();
        }
        leases.forEach(evicted ? Lease::close : Lease::discard);
        List<CompletableFuture<Lease<Connection>>> waiters =
                Stream.generate(pool::acquireAsync).limit(16).toList();
        clock.advance(ofMillis(900));
        assertThat(server.attempts).hasValue(1);
        Hang others = hang();
        server.beforeOpen = others;
        login.end();
        assertThat(server.attempts).hasValue(16);
        others.end();
        assertThat(waiters).allMatch(CompletableFuture::isDone);
    }

    @Test
    void duringALongOutageBorrowersFailAtOnceAndCauseFewAttempts() {
        server.refuseOpens();
        start(sized(1, 8));
        outlastMaxWait();
        server.attempts.set(0);
        for (int i = 0; i < 500; i++) {
            assertThatThrownBy(pool::acquire)
                    .isInstanceOf(PoolUnavailableException.class)
                    .hasCauseInstanceOf(IOException.class);
        }
        assertThat(clock.elapsed()).isEqualTo(ofSeconds(5));
        assertThat(server.attempts).hasValueLessThanOrEqualTo(5);
    }

    @ParameterizedTest
    @CsvSource({"true, 250, 270", "false, 10, 25"})
    void borrowersTryAClosedPortOftenAndAServerThatRefusesThemSeldom(boolean portClosed, int least, int most) {
        server.beforeOpen = () -> {
            throw new IOException("wrapped", portClosed ? new ConnectException() : new IOException("wrong password"));
        };
        start(sized(1, 8));
        outlastMaxWait();
        server.attempts.set(0);
        for (int i = 0; i < 1000; i++) {
            assertThatThrownBy(pool::acquire).isInstanceOf(PoolUnavailableException.class);
            clock.advance(ofMillis(1));
        }
        assertThat(server.attempts).hasValueBetween(least, most);
    }

    @Test
    void theFirstBorrowerAfterAnOutageIsServedWithoutWaitingForTheBackOff() {
        server.refuseOpens();
        start(sized(1, 8));
        clock.advance(ofSeconds(10));
        server.comeBack();
        assertThat(pool.acquire().get()).isNotNull();
    }

    @Test
    void aBorrowerDoesNotWaitLongForAProbeThatHangs() {
        server.refuseOpens();
        start(sized(1, 8));
        outlastMaxWait();
        server.beforeOpen = hang();
        Background<Lease<Connection>> waiter = waiter();
        clock.advance(ofMillis(100));
        assertThat(waiter.failure()).isInstanceOf(PoolUnavailableException.class);
    }

    @Test
    void aServerThatRefusesMoreConnectionsIsStillAvailable() {
        start(sized(1, 4));
        server.refuseOpens();
        Lease<Connection> lease = pool.acquire();
        Background<Lease<Connection>> waiter = waiter();
        assertThat(pool.isAvailable()).isTrue();
        lease.close();
        assertThat(waiter.result().get()).isSameAs(server.connections.get(0));
    }

    @Test
    void anOutageEndsAlthoughNobodyNeedsAnotherConnection() {
        start(sized(1, 4));
        server.refuseOpens();
        Lease<Connection> lease = pool.acquire();
        Background<Lease<Connection>> waiter = waiter();
        lease.close();
        waiter.result().close();
        server.comeBack();
        clock.advance(ofSeconds(1));
        assertThat(log).last().asString().contains("again");
        assertThat(stats().idle()).isEqualTo(1);
    }

    @Test
    void nobodyIsRefusedWhileAnOpenFromBeforeTheFailureMayServeThem() {
        start(sized(0, 4));
        Hang slow = hang();
        server.beforeOpen = slow;
        Background<Lease<Connection>> first = waiter();
        server.rejectOpens();
        Background<Lease<Connection>> second = waiter();
        clock.advance(ofSeconds(2));
        slow.end();
        first.result().close();
        assertThat(second.result().get()).isSameAs(server.connections.get(0));
    }

    @Test
    void aProbeIsWaitedForAsLongAsOpensUsuallyTake() {
        start(sized(0, 1));
        Hang slow = hang();
        server.beforeOpen = slow;
        Background<Lease<Connection>> first = waiter();
        clock.advance(ofSeconds(2));
        slow.end();
        server.rejectOpens();
        first.result().discard();
        clock.settle();
        Hang probe = hang();
        server.beforeOpen = probe;
        Background<Lease<Connection>> second = waiter();
        clock.advance(ofSeconds(2));
        probe.end();
        assertThat(second.result().get()).isNotNull();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 4})
    void withNoBorrowerAServerThatRejectsLoginsIsTriedLessAndLessOften(int initSize) {
        server.rejectOpens();
        start(sized(initSize, 8));
        clock.advance(ofSeconds(15));
        assertThat(server.attempts).hasValueBetween(2, 5);
        clock.advance(ofSeconds(60));
        int before = server.attempts.get();
        clock.advance(ofMinutes(5));
        assertThat(server.attempts.get() - before).isBetween(9, 12);
        server.comeBack();
        pool.probe();
        clock.advance(ofSeconds(1));
        assertThat(pool.isAvailable()).isTrue();
    }

    @Test
    void aPermanentFailureFailsBorrowersAtOnceAndIsRetriedEverMoreSeldomOrAfterEviction() {
        server = new FakeServer() {
            @Override
            public boolean isPermanent(Throwable failure) {
                return failure.getMessage().equals("rejected");
            }
        };
        server.rejectOpens();
        start(sized(1, 8));
        for (int i = 0; i < 65; i++) {
            assertThatThrownBy(pool::acquire)
                    .isInstanceOf(PoolUnavailableException.class)
                    .hasMessageContaining("evictAll")
                    .hasRootCauseMessage("rejected");
            clock.advance(ofSeconds(1));
        }
        assertThat(server.attempts).as("at about 0, 0.5, 2, 6, 19 and 48 s").hasValue(6);
        server.comeBack();
        pool.evictAll();
        assertThat(pool.acquire().get()).isNotNull();
    }

    @Test
    void aLeakDoesNotHideAnOutage() {
        start(sized(1, 4).leakThreshold(ofSeconds(10)));
        pool.acquire();
        server.goDown();
        clock.advance(ofSeconds(11));
        assertThat(pool.isAvailable()).isFalse();
    }

    @Test
    void anEmptyPoolNoticesAnOutageAndKeepsNoConnectionForIt() {
        start(sized(0, 4));
        clock.advance(ofSeconds(31));
        assertThat(stats()).extracting(PoolStats::opened, PoolStats::idle).containsExactly(1L, 0);
        server.goDown();
        clock.advance(ofSeconds(31));
        assertThat(pool.isAvailable()).isFalse();
    }

    @Test
    void aFlappingServerDoesNotFloodTheLog() {
        start(sized(1, 1));
        for (int i = 0; i < 50; i++) {
            server.refuseOpens();
            pool.acquire().discard();
            clock.settle();
            server.comeBack();
            clock.advance(ofMillis(10));
        }
        assertThat(log).hasSize(10);
    }

    @Test
    void aFailuresTextStaysOnOneLogLine() {
        server.beforeOpen = () -> {
            throw new IOException("no\r\nINFO {0} forged");
        };
        start(sized(1, 1));
        assertThat(log).singleElement().asString().endsWith("no INFO {0} forged");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void aRequiredServerMustBeReachableAtStart(int initSize) {
        server.refuseOpens();
        assertThat(failureAfterWaiting(() -> start(sized(initSize, 2).required(true))))
                .isInstanceOf(PoolUnavailableException.class)
                .hasMessageContainingAll("required", "db:1", "refused");
        server.comeBack();
        start(sized(initSize, 2).required(true));
        assertThat(stats().idle()).isEqualTo(initSize);
    }
}
