package dev.connpool.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.test.FaultProxy.Direction;
import dev.connpool.test.FaultProxy.Fault;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FaultProxyTest {
    private final LoopbackServer echo = new LoopbackServer("echo", 0) {
        @Override
        void serve(Socket socket) throws IOException {
            socket.getInputStream().transferTo(socket.getOutputStream());
        }
    };

    private FaultProxy proxy;
    private Wire wire;

    @BeforeEach
    void start() throws IOException {
        echo.start();
        proxy = FaultProxy.to("127.0.0.1", echo.port());
        wire = new Wire(proxy.port());
        assertThat(roundTrip("hello")).isEqualTo("hello");
    }

    @AfterEach
    void stop() throws IOException {
        wire.close();
        proxy.close();
        echo.stop();
    }

    private String roundTrip(String text) throws IOException {
        wire.write(text);
        return wire.read(text.length());
    }

    @Test
    void aCloseTravelsBehindTheLastBytes() throws IOException {
        wire.write("last");
        wire.socket.shutdownOutput();

        assertThat(wire.read(100)).isEqualTo("last");
    }

    @Test
    void aReplyNeverComesBeforeTheRoundTripIsOver() throws IOException {
        proxy.setRoundTrip(Duration.ofMillis(40));
        long start = System.nanoTime();

        assertThat(roundTrip("x")).isEqualTo("x");
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofMillis(40));
    }

    @Test
    void moreThanItHoldsArrivesWholeOnceABlackHoleHeals() throws Exception {
        byte[] sent = new byte[24 << 20];
        new Random(1).nextBytes(sent);
        proxy.setRoundTrip(Duration.ofMillis(2));
        proxy.after(Direction.TO_CLIENT, 1 << 20, Fault.BLACK_HOLE);
        FutureTask<Void> writer = new FutureTask<>(() -> {
            wire.socket.getOutputStream().write(sent);
            return null;
        });
        new Thread(writer).start();
        byte[] received = new byte[sent.length];
        wire.socket.getInputStream().readNBytes(received, 0, 1 << 20);
        assertNothingArrives();
        proxy.heal();
        wire.socket.getInputStream().readNBytes(received, 1 << 20, sent.length - (1 << 20));

        writer.get();
        assertThat(Arrays.mismatch(received, sent)).isNegative();
    }

    @Test
    void aSplitSendsOnePieceAndThenPauses() throws IOException {
        proxy.split(3, Duration.ofHours(1));
        wire.write("abcdef");

        assertThat(wire.read(3)).isEqualTo("abc");
        assertNothingArrives();
    }

    @Test
    void splitBytesAllArriveInOrder() throws IOException {
        proxy.split(1, Duration.ofMillis(1));

        assertThat(roundTrip("abcdef")).isEqualTo("abcdef");
    }

    @Test
    void aResetReachesTheClientAndSparesLaterConnections() throws IOException {
        proxy.reset();

        assertThatThrownBy(() -> wire.read(1)).isInstanceOf(SocketException.class);
        wire.close();
        wire = new Wire(proxy.port());
        assertThat(roundTrip("again")).isEqualTo("again");
    }

    @Test
    void aBlackHoleHoldsBytesUntilItHeals() throws IOException {
        proxy.after(Direction.TO_CLIENT, 2, Fault.BLACK_HOLE);
        wire.write("abcd");

        assertThat(wire.read(2)).isEqualTo("ab");
        assertNothingArrives();
        proxy.heal();
        assertThat(wire.read(2)).isEqualTo("cd");
    }

    @Test
    void aFaultStrikesTheChosenByteOnce() throws IOException {
        proxy.after(Direction.TO_SERVER, 4, Fault.CORRUPT);

        assertThat(roundTrip("abc")).isEqualTo("abc");
        assertThat(roundTrip("d\0f")).isEqualTo("d\377f");
        assertThat(roundTrip("d\0f")).isEqualTo("d\0f");
    }

    @Test
    void aCloseCutsTheReplyShort() throws IOException {
        proxy.after(Direction.TO_CLIENT, 2, Fault.CLOSE);

        assertThat(roundTrip("abcd")).isEqualTo("ab");
    }

    @Test
    void aResetCanLoseAWholeReply() {
        proxy.after(Direction.TO_CLIENT, 0, Fault.RESET);

        assertThatThrownBy(() -> roundTrip("abcd")).isInstanceOf(SocketException.class);
    }

    private void assertNothingArrives() throws IOException {
        wire.socket.setSoTimeout(100);
        assertThatThrownBy(() -> wire.read(1)).isInstanceOf(SocketTimeoutException.class);
        wire.socket.setSoTimeout(20_000);
    }
}
