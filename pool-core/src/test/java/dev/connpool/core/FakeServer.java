package dev.connpool.core;

import java.io.IOException;
import java.net.ConnectException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/** A factory of numbered connections, whose every step a test can make fail or hang. */
class FakeServer implements ConnectionFactory<FakeServer.Connection> {
    final List<Connection> connections = new CopyOnWriteArrayList<>();
    final AtomicInteger attempts = new AtomicInteger();
    final AtomicInteger checks = new AtomicInteger();
    final AtomicInteger mostAtOnce = new AtomicInteger();
    private final AtomicInteger atOnce = new AtomicInteger();

    volatile Step beforeOpen = () -> {};
    volatile Step beforeCheck = () -> {};
    volatile Step beforeClose = () -> {};

    interface Step {
        void run() throws Exception;
    }

    static final class Connection {
        final AtomicInteger closes = new AtomicInteger();
        final AtomicInteger holders = new AtomicInteger();
        volatile boolean dead;

        boolean isClosed() {
            return closes.get() > 0;
        }
    }

    @Override
    public Connection open() throws Exception {
        attempts.incrementAndGet();
        mostAtOnce.accumulateAndGet(atOnce.incrementAndGet(), Math::max);
        try {
            beforeOpen.run();
        } catch (Throwable failure) {
            atOnce.decrementAndGet();
            throw failure;
        }
        Connection connection = new Connection();
        connections.add(connection);
        return connection;
    }

    @Override
    public boolean isAlive(Connection connection) throws Exception {
        checks.incrementAndGet();
        beforeCheck.run();
        return !connection.dead;
    }

    @Override
    public void close(Connection connection) throws Exception {
        try {
            beforeClose.run();
        } finally {
            connection.closes.incrementAndGet();
            atOnce.decrementAndGet();
        }
    }

    @Override
    public String server() {
        return "db:1";
    }

    long stillOpen() {
        return connections.stream().filter(it -> !it.isClosed()).count();
    }

    void restart() {
        connections.forEach(connection -> connection.dead = true);
    }

    void goDown() {
        restart();
        refuseOpens();
    }

    void refuseOpens() {
        beforeOpen = () -> {
            throw new ConnectException("refused");
        };
    }

    /** The port is open, but the server turns each connection away. */
    void rejectOpens() {
        beforeOpen = () -> {
            throw new IOException("rejected");
        };
    }

    void comeBack() {
        beforeOpen = () -> {};
    }
}
