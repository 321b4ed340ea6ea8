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

    final NodeSettings settings;

    private final Gate thawed = new Gate();
    private final Map<FastDfsCommand, Long> requests = new ConcurrentHashMap<>();
    private final Map<FastDfsCommand, Integer> failures = new ConcurrentHashMap<>();
    private final int timeoutMillis;
    private volatile Duration refusalDelay = Duration.ZERO;

    FastDfsNode(String name, int port, NodeSettings settings) {
        super(name, port);
        this.settings = settings;
        this.timeoutMillis = Math.toIntExact(settings.networkTimeout().toMillis());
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

    /** Holds back the reply to each refused request for this long, as a slow network would. */
    public void delayRefusals(Duration delay) {
        refusalDelay = delay;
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
        while (handle(new Exchange(in, out, isTracker(), thawed, settings.bufferBytes()))) {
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

    /** A storage hangs up after status 22 only. Otherwise it takes the unread rest of a request for the next one. */
    private boolean refuse(Exchange exchange, int status) throws IOException, InterruptedException {
        if (exchange.hasReplied()) {
            return false;
        }
        exchange.refuse(status, refusalDelay);
        return isTracker() ? exchange.remaining() == 0 : status != Refusal.INVALID;
    }
}
