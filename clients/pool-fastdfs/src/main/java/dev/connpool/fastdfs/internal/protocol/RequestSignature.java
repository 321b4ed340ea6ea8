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
        int filtered = trunkFiles ? from : Math.min(end, bytes.limit() - ContentGuard.LOOKAHEAD);
        int at = nextCandidate(bytes, from, filtered);
        while (at < end && !matches(bytes, at, trunkFiles)) {
            at = nextCandidate(bytes, at + Long.BYTES, filtered);
        }
        return at;
    }

    /** This loop sees all content. It is a method of its own because it compiles best with no call in it. */
    private static int nextCandidate(ByteBuffer bytes, int from, int end) {
        int at = from;
        while (at < end && !mayMatch(bytes.getLong(at), bytes.getLong(at + Long.BYTES))) {
            at += Long.BYTES;
        }
        return at;
    }

    /**
     * What the first 16 bytes of every match have in common, without trunk files: a short length, a short name, or the
     * length again as an upload's size. It does not branch on the command, which would be slow for random bytes.
     */
    private static boolean mayMatch(long length, long next) {
        return (length & 0xFFFF_0000L) == 0
                || (next & 0xFFFF) == 0
                || (length - UPLOAD_FIELDS) >>> 24 == (next & 0xFF_FFFF_FFFFL);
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
