package dev.connpool.test;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A tracker or a storage of an {@link EmbeddedFastDfs}, with the faults that both can have. */
public abstract class FastDfsNode extends LoopbackServer {
    private static final System.Logger LOG = System.getLogger(FastDfsNode.class.getName());

    private final Gate thawed = new Gate();
    private final Map<FastDfsCommand, Long> requests = new ConcurrentHashMap<>();
    private final Map<FastDfsCommand, Integer> failures = new ConcurrentHashMap<>();
    private final int timeoutMillis;

    FastDfsNode(String name, int port, Duration networkTimeout) {
        super(name, port);
        this.timeoutMillis = Math.toIntExact(networkTimeout.toMillis());
    }

    /**
     * Stops working as a suspended process does, even in mid-transfer. Connections stay open, new
     * ones are accepted, and trackers go on naming this node.
     */
    public void freeze() {
        thawed.shut();
    }

    /** Goes on from where {@link #freeze()} stopped. */
    public void thaw() {
        thawed.open();
    }

    /** Refuses the next request of this kind with a status from 1 to 255, without acting on it. */
    public void failNext(FastDfsCommand command, int status) {
        if (status < 1 || status > 255) {
            throw new IllegalArgumentException("A failure's status is 1 to 255, not " + status);
        }
        failures.put(command, status);
    }

    /** How many requests of this kind have arrived, refused ones included. */
    public long requests(FastDfsCommand command) {
        return requests.getOrDefault(command, 0L);
    }

    abstract void answer(Exchange exchange) throws IOException, InterruptedException, Refusal;

    /** A tracker takes pipelined requests and outlives status 22; a storage does neither. */
    abstract boolean isTracker();

    @Override
    void serve(Socket socket) throws IOException, InterruptedException {
        var in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        var out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
        socket.setSoTimeout(timeoutMillis);
        while (handle(new Exchange(in, out, isTracker(), thawed))) {
            // Once it has sent a request, a connection may idle for ever between requests.
            socket.setSoTimeout(0);
            in.mark(1);
            if (in.read() < 0) {
                return;
            }
            in.reset();
            socket.setSoTimeout(timeoutMillis);
        }
    }

    /** Answers one request, and tells whether the connection stays open. */
    private boolean handle(Exchange exchange) throws IOException, InterruptedException {
        requests.merge(exchange.command, 1L, Long::sum);
        thawed.pass();
        Integer failure = failures.remove(exchange.command);
        if (failure != null) {
            return refuse(exchange, failure);
        }
        try {
            switch (exchange.command) {
                case QUIT -> {
                    return false;
                }
                case ACTIVE_TEST -> {
                    Refusal.validate(exchange.remaining() == 0);
                    exchange.reply(new Body());
                }
                default -> answer(exchange);
            }
            return true;
        } catch (Refusal refusal) {
            return refuse(exchange, refusal.status);
        } catch (NoSuchFileException deletedMeanwhile) {
            return refuse(exchange, Refusal.NOT_FOUND);
        } catch (FileSystemException e) {
            LOG.log(System.Logger.Level.WARNING, () -> this + " failed on " + exchange.command, e);
            return refuse(exchange, Refusal.IO_ERROR);
        }
    }

    private boolean refuse(Exchange exchange, int status) throws IOException {
        return !exchange.hasReplied() && exchange.refuse(status) && (isTracker() || status != Refusal.INVALID);
    }
}
