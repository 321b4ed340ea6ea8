package dev.connpool.ssdb.internal.protocol;

import static dev.connpool.client.Arguments.notNull;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A command that the server will take as it is meant.
 *
 * @param blocks the command's name and then its arguments
 * @param size its length on the wire, without the empty line that ends it
 * @param textMembers whether it has a {@link TextBound}
 */
public record Request(String command, CommandSpec spec, List<byte[]> blocks, long size, boolean textMembers) {
    public static final int MAX_KEY = 255;
    static final int MAX_SIZE = 128 << 20;

    /** These would change a pooled connection for later borrowers, or never end their reply. */
    private static final Set<String> STATEFUL = Set.of("auth", "ignore_key_range", "dump", "sync140");

    /** As an argument, the highest score of a range whose members the caller takes to be text. */
    public record TextBound(long score) {
        @Override
        public String toString() {
            return Long.toString(score);
        }
    }

    /** Checks a caller's command against the server's limits. */
    public static Request of(String command, @Nullable Object[] arguments) {
        if (STATEFUL.contains(notNull(command, "command"))) {
            throw new IllegalArgumentException(
                    "SSDB " + command + " changes its connection, so it cannot be sent on a pooled one");
        }
        long characters = 0;
        boolean textMembers = false;
        for (Object argument : notNull(arguments, "arguments")) {
            characters += argument instanceof CharSequence text ? text.length() : 0;
            textMembers |= argument instanceof TextBound;
        }
        checkSize(command, characters);
        CommandSpec spec = CommandSpec.of(command);
        List<byte[]> blocks = new ArrayList<>(arguments.length + 1);
        blocks.add(command.getBytes(UTF_8));
        for (int i = 0; i < arguments.length; i++) {
            byte[] block = encode(command, i, arguments[i]);
            String fault = faultOf(spec.kindOf(i), block);
            if (fault != null) {
                throw refusal(command, i, fault);
            }
            blocks.add(block);
        }
        Request request = new Request(command, spec, blocks, sizeOf(blocks), textMembers);
        checkSize(command, request.size);
        return request;
    }

    /** A command that the client makes up itself, from blocks that need no check. */
    public static Request trusted(String command, List<byte[]> arguments) {
        List<byte[]> blocks = new ArrayList<>(arguments.size() + 1);
        blocks.add(command.getBytes(UTF_8));
        blocks.addAll(arguments);
        return new Request(command, CommandSpec.of(command), blocks, sizeOf(blocks), false);
    }

    /** Whether none of these requests changes anything. */
    public static boolean areReads(List<Request> requests) {
        for (Request request : requests) {
            if (!request.spec.readOnly()) {
                return false;
            }
        }
        return true;
    }

    /** The length of these requests on the wire. */
    public static long sizeOfAll(List<Request> requests) {
        long size = 0;
        for (Request request : requests) {
            size += request.size + 1;
        }
        return size;
    }

    /** How many decimal digits {@code length} has. */
    static int digits(int length) {
        int digits = 1;
        for (int rest = length; rest >= 10; rest /= 10) {
            digits++;
        }
        return digits;
    }

    private static void checkSize(String command, long leastBytes) {
        if (leastBytes > MAX_SIZE) {
            throw new IllegalArgumentException(
                    "SSDB %s: the request has at least %s bytes; the limit is %s (128 MiB), keys and values together"
                            .formatted(command, leastBytes, MAX_SIZE));
        }
    }

    private static long sizeOf(List<byte[]> blocks) {
        long size = 0;
        for (byte[] block : blocks) {
            size += digits(block.length) + 2L + block.length;
        }
        return size;
    }

    private static byte[] encode(String command, int index, @Nullable Object argument) {
        if (argument instanceof byte[] bytes) {
            return bytes;
        }
        if (argument instanceof CharSequence
                || argument instanceof Long
                || argument instanceof Integer
                || argument instanceof TextBound) {
            return argument.toString().getBytes(UTF_8);
        }
        throw refusal(
                command,
                index,
                argument == null
                        ? "is null, which SSDB cannot store"
                        : "is a " + argument.getClass().getName() + "; pass text, byte[], int or long");
    }

    private static @Nullable String faultOf(char kind, byte[] block) {
        return switch (kind) {
            // The server answers "ok" to several writes that it drops for such a key.
            case 'k' ->
                block.length == 0 || block.length > MAX_KEY
                        ? "has " + block.length + " bytes; a key or name must have 1 to " + MAX_KEY
                        : null;
            // The server's reverse ranges start below Long.MAX_VALUE and would leave the member out.
            case 's' -> rangeFault("a score", block, Long.MIN_VALUE, Long.MAX_VALUE - 1);
            // The server cuts it to 32 bits, and deletes the key at once if that is not positive.
            case 't' -> rangeFault("a time to live in seconds", block, 1, Integer.MAX_VALUE);
            default -> null;
        };
    }

    private static @Nullable String rangeFault(String what, byte[] block, long min, long max) {
        boolean inRange;
        try {
            long number = Long.parseLong(new String(block, UTF_8));
            inRange = number >= min && number <= max;
        } catch (NumberFormatException e) {
            inRange = false;
        }
        return inRange ? null : "is " + what + ", and must be a whole number from " + min + " to " + max;
    }

    private static IllegalArgumentException refusal(String command, int index, String fault) {
        return new IllegalArgumentException("SSDB " + command + ": argument " + (index + 1) + " " + fault);
    }
}
