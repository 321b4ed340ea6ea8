package dev.connpool.fastdfs.internal.protocol;

import java.nio.ByteBuffer;

/**
 * Recognises the start of a request that a storage might not reject as invalid. It errs towards a match.
 *
 * <p>A request is an 8-byte length, a command, a status byte and the body. Each command checks that length against a
 * fixed range or against the fields that open its body, often after cutting them to 32 bits.
 */
final class RequestSignature {
    private static final int COMMAND = 8;
    private static final int UPLOAD_FIELDS = 15;
    /** More than the fixed fields and file names of any request. */
    private static final int MAX_FIELDS = 1024;

    private static final int MAX_NAME = 127;

    private static final int UPLOAD = 11;
    private static final int UPLOAD_APPENDER = 23;
    private static final int TRUNK_SYNC_BINLOG = 30;
    private static final int TRUNK_GET_BINLOG_SIZE = 31;
    private static final int TRUNK_TRUNCATE_BINLOG = 33;
    private static final int ACTIVE_TEST = 111;
    /** A storage's other commands are all in this range. */
    private static final int FIRST_COMMAND = 9;

    private static final int LAST_COMMAND = 40;

    private RequestSignature() {}

    /** The first match at {@code from} or a multiple of 8 bytes on, or a place that is not before {@code end}. */
    public static int find(ByteBuffer bytes, int from, int end, boolean trunkFiles) {
        int at = from;
        for (int whole = Math.min(end, bytes.limit() - ContentGuard.LOOKAHEAD); at < whole; at += Long.BYTES) {
            if (mayMatch(bytes, at, trunkFiles) && matches(bytes, at, trunkFiles)) {
                return at;
            }
        }
        while (at < end && !matches(bytes, at, trunkFiles)) {
            at += Long.BYTES;
        }
        return at;
    }

    /** What every match has in common. It does not branch on the command, which would be slow for random bytes. */
    private static boolean mayMatch(ByteBuffer bytes, int at, boolean trunkFiles) {
        long length = bytes.getLong(at);
        return trunkFiles
                || (length & 0xFFFF_0000L) == 0
                || (bytes.getLong(at + FastDfsConnection.HEADER) & 0xFFFF_FF00L) == 0
                || length - bytes.getLong(at + FastDfsConnection.HEADER + 1) == UPLOAD_FIELDS;
    }

    public static boolean matches(ByteBuffer bytes, int at, boolean trunkFiles) {
        if (bytes.limit() - at < FastDfsConnection.HEADER) {
            return false;
        }
        long length = bytes.getLong(at);
        int command = bytes.get(at + COMMAND);
        if (command == ACTIVE_TEST || (command >= TRUNK_GET_BINLOG_SIZE && command <= TRUNK_TRUNCATE_BINLOG)) {
            return length == 0;
        }
        if (command < FIRST_COMMAND || command > LAST_COMMAND || length <= 0) {
            return false;
        }
        if (command == TRUNK_SYNC_BINLOG) {
            return trunkFiles;
        }
        int body = at + FastDfsConnection.HEADER;
        if (command == UPLOAD || command == UPLOAD_APPENDER) {
            return length - field(bytes, body + 1) == UPLOAD_FIELDS;
        }
        if (isFieldsLength(length & 0xFFFF_FFFFL)) {
            return true;
        }
        // A longer request opens with the length of a name, and has the size of its content in the next two fields.
        int name = (int) field(bytes, body);
        return name > 0
                && name <= MAX_NAME
                && (length <= Integer.MAX_VALUE
                        || isFieldsLength(length - field(bytes, body + Long.BYTES))
                        || isFieldsLength(length - field(bytes, body + 2 * Long.BYTES)));
    }

    private static boolean isFieldsLength(long length) {
        return length >= UPLOAD_FIELDS && length < MAX_FIELDS;
    }

    /** A request that is cut off within its fields never runs, so any value will do for those. */
    private static long field(ByteBuffer bytes, int at) {
        return bytes.limit() - at < Long.BYTES ? 0 : bytes.getLong(at);
    }
}
