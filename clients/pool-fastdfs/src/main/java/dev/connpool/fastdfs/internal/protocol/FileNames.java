package dev.connpool.fastdfs.internal.protocol;

import dev.connpool.fastdfs.FileId;
import java.util.stream.IntStream;

/**
 * What a storage encodes in a file's name. After {@code Mxx/xx/xx/} come 20 bytes in URL-safe Base64: the source, the
 * time, the size with its flags, and the CRC.
 */
public final class FileNames {
    static final int FIELDS_START = 10;
    static final int FIELDS_END = FIELDS_START + 27;
    public static final int SUFFIX = 7;
    private static final int TRUNK_FIELDS = 16;
    public static final int MAX_PATH = 127;

    private static final int[] BASE64_VALUES = IntStream.range(0, 128)
            .map("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"::indexOf)
            .toArray();

    private static final int SOURCE = 0;
    private static final int TIME = 4;
    private static final int FLAGS = 8;
    private static final int SIZE = 12;
    private static final int CRC = 16;
    private static final int APPENDER_FLAG = 1 << 26;
    private static final int TRUNK_FLAG = 1 << 27;
    private static final int MAX_STORAGE_ID = (1 << 24) - 1;

    private FileNames() {}

    /** Whether the text is a name within a group, from {@code Mxx/} on. */
    public static boolean isPath(String path) {
        if (path.length() < FIELDS_END || path.length() > MAX_PATH || path.charAt(0) != 'M') {
            return false;
        }
        for (int at = 1; at < FIELDS_START; at += 3) {
            if (!isHex(path.charAt(at)) || !isHex(path.charAt(at + 1)) || path.charAt(at + 2) != '/') {
                return false;
            }
        }
        for (int at = FIELDS_START; at < path.length(); at++) {
            char c = path.charAt(at);
            if (!(c < BASE64_VALUES.length && BASE64_VALUES[c] >= 0) && !(c == '.' && at >= FIELDS_END)) {
                return false;
            }
        }
        return true;
    }

    /** The kind by the name alone, which a slave can mimic. See {@link Masters}. */
    public static FileId.Kind kind(String path) {
        if (!hasServerSuffix(path)) {
            return FileId.Kind.SLAVE;
        }
        return (field(path, FLAGS) & APPENDER_FLAG) != 0 ? FileId.Kind.APPENDER : FileId.Kind.ORDINARY;
    }

    public static int storePath(FileId id) {
        return Integer.parseInt(id.path(), 1, 3, 16);
    }

    /** The storage that first stored the file: its id or its IPv4 address. Only to compare, never to dial. */
    public static String source(FileId file) {
        int id = Integer.reverseBytes(field(file.path(), SOURCE));
        if (id > 0 && id <= MAX_STORAGE_ID) {
            return Integer.toString(id);
        }
        return (id & 0xFF) + "." + (id >>> 8 & 0xFF) + "." + (id >>> 16 & 0xFF) + "." + (id >>> 24);
    }

    public static long epochSecond(FileId id) {
        return Integer.toUnsignedLong(field(id.path(), TIME));
    }

    /** The size of an ordinary file. */
    public static long size(FileId id) {
        int high = field(id.path(), FLAGS);
        long low = Integer.toUnsignedLong(field(id.path(), SIZE));
        return high < 0 || (high & TRUNK_FLAG) != 0 ? low : (long) high << Integer.SIZE | low;
    }

    /** The CRC of an ordinary file. */
    public static int crc(FileId id) {
        return field(id.path(), CRC);
    }

    public static boolean isInTrunk(FileId id) {
        return isInTrunk(id.path());
    }

    /** Old servers set the trunk flag at random, so a storage goes by the name's length too. */
    private static boolean isInTrunk(String path) {
        return path.length() > FIELDS_END + SUFFIX && (field(path, FLAGS) & TRUNK_FLAG) != 0;
    }

    /** A storage ends each name with seven characters: digits, then the extension if there is one. */
    private static boolean hasServerSuffix(String path) {
        int start = FIELDS_END + (isInTrunk(path) ? TRUNK_FIELDS : 0);
        if (path.length() != start + SUFFIX) {
            return false;
        }
        int end = start;
        while (end < path.length() && Character.isDigit(path.charAt(end))) {
            end++;
        }
        return end == path.length() || path.charAt(end) == '.';
    }

    /** The four bytes at an offset. A download reads several, and decoding the whole name each time cost it 3%. */
    private static int field(String path, int offset) {
        int firstBit = offset * Byte.SIZE;
        long bits = 0;
        for (int i = 0; i < 6; i++) { // Six digits of six bits hold them wherever they begin.
            bits = bits << 6 | BASE64_VALUES[path.charAt(FIELDS_START + firstBit / 6 + i)];
        }
        return (int) (bits >>> (4 - firstBit % 6));
    }

    private static boolean isHex(char c) {
        return (c >= '0' && c <= '9') || (c >= 'A' && c <= 'F');
    }
}
