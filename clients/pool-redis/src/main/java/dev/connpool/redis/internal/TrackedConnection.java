package dev.connpool.redis.internal;

import java.util.Iterator;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.CommandObject;
import redis.clients.jedis.Connection;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.args.Rawable;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.SafeEncoder;

/**
 * A Jedis connection that knows whether a borrower has left something that the next would inherit.
 *
 * <p>The superclass's constructor already sends commands through this class, so no field here has an initializer.
 */
public final class TrackedConnection extends Connection {
    private static final int QUIT_TIMEOUT_MILLIS = 1000;
    private static final Set<String> CLIENT_QUERIES = Set.of("ID", "INFO", "LIST", "GETNAME");

    /** The value of {@link #unread} once QUIT is on its way, far enough below zero to stay there. */
    private static final int QUITTING = Integer.MIN_VALUE / 2;

    private static final AtomicIntegerFieldUpdater<TrackedConnection> UNREAD =
            AtomicIntegerFieldUpdater.newUpdater(TrackedConnection.class, "unread");

    /** The commands whose reply has not been read to its end. */
    private volatile int unread;

    private final boolean handshakeDone;
    private boolean inMulti;
    private boolean watching;

    /** Whether a command that begins or ends a transaction or a watch is unanswered. It counts only if Redis accepts it. */
    private boolean awaitsTransactionReply;

    /** Whether Jedis runs the command on this object, on which it then keeps track of the fieldsets of HIMPORT. */
    private boolean tracksFieldsets;

    /** Whether Redis sends messages unasked, so that replies can no longer be counted. */
    private boolean streaming;

    /** Whether the session differs from a new one in a way that is not followed here. */
    private boolean altered;

    /** Whether the socket may have the timeout of blocking commands, which getSoTimeout does not show. */
    private boolean blockingTimeout;

    TrackedConnection(HostAndPort address, JedisClientConfig config) {
        super(address, config);
        handshakeDone = true;
        altered = false; // What the handshake set is what every borrower expects.
    }

    boolean isClean() {
        return unread == 0 && !inMulti && !watching && !altered && !isBroken() && isConnected();
    }

    boolean hasOtherTimeoutThan(int millis) {
        return blockingTimeout || getSoTimeout() != millis;
    }

    @Override
    public void setSoTimeout(int millis) {
        super.setSoTimeout(millis);
        blockingTimeout = false;
    }

    @Override
    public void setTimeoutInfinite() {
        blockingTimeout = true;
        super.setTimeoutInfinite();
    }

    /**
     * Closes, having Redis hang up first if possible. It notices our own hang-up only later, and until then would count
     * the connection beside its replacement.
     */
    void quit() {
        try (Connection closing = this) {
            // The pool may close a connection that is in use, and its borrower must not take QUIT's reply for its own.
            if (!isBroken() && UNREAD.compareAndSet(this, 0, QUITTING)) {
                setSoTimeout(QUIT_TIMEOUT_MILLIS);
                super.sendCommand(new CommandArguments(() -> SafeEncoder.encode("QUIT")));
                getMany(2); // The read after the reply meets the hang-up.
            }
        } catch (JedisConnectionException hungUp) {
            // This is how it should end.
        }
    }

    /** Jedis would open a closed socket again, with no login and on database 0. */
    @Override
    public void connect() {
        if (!handshakeDone) {
            super.connect();
        } else if (!isConnected()) {
            throw closedByPool();
        }
    }

    @Override
    public <T> T executeCommand(CommandObject<T> command) {
        tracksFieldsets = true;
        try {
            return super.executeCommand(command);
        } finally {
            tracksFieldsets = false;
        }
    }

    @Override
    public void sendCommand(CommandArguments arguments) {
        if (UNREAD.getAndIncrement(this) < 0) {
            throw closedByPool();
        }
        track(arguments);
        super.sendCommand(arguments);
    }

    private void track(CommandArguments arguments) {
        String name = arguments.getCommand() instanceof Protocol.Command known
                ? known.name()
                : upperCase(arguments.getCommand());
        switch (name) {
            case "MULTI", "EXEC", "DISCARD", "WATCH", "UNWATCH" -> trackTransaction(name);
            case "HIMPORT" ->
                altered |= !tracksFieldsets && subcommand(arguments).equals("PREPARE");
            case "CLIENT" -> altered |= !CLIENT_QUERIES.contains(subcommand(arguments));
            case "SCRIPT" -> altered |= subcommand(arguments).equals("DEBUG");
            case "SELECT", "AUTH", "HELLO", "RESET", "QUIT", "READONLY", "READWRITE", "ASKING" -> altered = true;
            case "SUBSCRIBE", "PSUBSCRIBE", "SSUBSCRIBE", "MONITOR", "SYNC", "PSYNC" -> streaming = true;
            // These are answered once for each channel, even on a connection that has subscribed to none.
            case "UNSUBSCRIBE", "PUNSUBSCRIBE", "SUNSUBSCRIBE" -> streaming = true;
            default -> {}
        }
    }

    private void trackTransaction(String command) {
        awaitsTransactionReply = true;
        switch (command) {
            case "MULTI" -> inMulti = true;
            case "WATCH" -> watching = true;
            case "UNWATCH" -> watching = false;
            default -> {
                watching &= !inMulti;
                inMulti = false;
            }
        }
    }

    @Override
    protected Object readProtocolWithCheckingBroken() {
        try {
            Object reply = super.readProtocolWithCheckingBroken();
            countReply();
            return reply;
        } catch (JedisDataException errorReply) {
            // In a pipeline the error may be another command's, which costs only a connection.
            altered |= awaitsTransactionReply
                    && !String.valueOf(errorReply.getMessage()).startsWith("EXECABORT");
            countReply();
            throw errorReply;
        }
    }

    private void countReply() {
        if (!streaming && UNREAD.decrementAndGet(this) == 0) {
            awaitsTransactionReply = false;
        }
    }

    /** Lets {@link LeasedConnection} reach this protected method. */
    void flushOutput() {
        flush();
    }

    private static String subcommand(CommandArguments arguments) {
        Iterator<Rawable> words = arguments.iterator();
        words.next();
        return words.hasNext() ? upperCase(words.next()) : "";
    }

    private static String upperCase(Rawable word) {
        return SafeEncoder.encode(word.getRaw()).toUpperCase(Locale.ROOT);
    }

    private static JedisConnectionException closedByPool() {
        return new JedisConnectionException("The pool has closed this connection");
    }
}
