package dev.connpool.recipes;

import java.util.Locale;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.util.SafeEncoder;

/** A Jedis connection that knows whether a borrower has left something that the next would inherit. */
public final class TrackedConnection extends Connection {
    private static final int QUIT_MILLIS = 1000;

    /** Whether a command is under way. A drain that times out closes the connection even then. */
    private volatile boolean busy;

    private int unread;
    private boolean inMulti;
    private boolean watching;
    private boolean altered;

    TrackedConnection(HostAndPort address, JedisClientConfig config) {
        super(address, config);
        altered = false; // What the handshake set is what every borrower expects.
    }

    /**
     * Closes, having Redis hang up first if possible. It notices our own hang-up only later, and until then would count
     * the connection beside its replacement.
     */
    void quit() {
        try (Connection closing = this) {
            if (!busy && isConnected()) {
                setSoTimeout(QUIT_MILLIS);
                sendCommand(() -> SafeEncoder.encode("QUIT"));
                getMany(Math.max(1, unread) + 1); // The read after the last reply meets the hang-up.
            }
        } catch (JedisConnectionException hungUp) {
            // This is how it should end.
        }
    }

    boolean isClean() {
        return isConnected() && !isBroken() && unread == 0 && !inMulti && !watching && !altered;
    }

    @Override
    public void sendCommand(CommandArguments arguments) {
        busy = true;
        unread++;
        switch (SafeEncoder.encode(arguments.getCommand().getRaw()).toUpperCase(Locale.ROOT)) {
            case "MULTI" -> inMulti = true;
            case "WATCH" -> watching = true;
            case "UNWATCH" -> watching = false;
            case "EXEC", "DISCARD" -> {
                watching &= !inMulti;
                inMulti = false;
            }
            case "SELECT", "AUTH", "HELLO", "CLIENT", "RESET", "QUIT", "READONLY", "MONITOR" -> altered = true;
            case "SUBSCRIBE", "PSUBSCRIBE", "SSUBSCRIBE" -> altered = true;
            default -> {}
        }
        super.sendCommand(arguments);
    }

    @Override
    protected Object readProtocolWithCheckingBroken() {
        unread--;
        busy = true;
        try {
            return super.readProtocolWithCheckingBroken();
        } finally {
            busy = false;
        }
    }

    /** Lets {@link LeasedConnection} reach this protected method. */
    void flushOutput() {
        flush();
    }
}
