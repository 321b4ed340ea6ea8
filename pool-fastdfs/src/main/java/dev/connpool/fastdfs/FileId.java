package dev.connpool.fastdfs;

import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Names a stored file, as in {@code group1/M00/00/00/fwAAAWVd7l2AcQd1AAAABTYQpoY123.jpg}. Store its text. */
public final class FileId {
    /** What a file allows, as its name tells. */
    public enum Kind {
        /** Never changes, and its name holds its size and CRC. */
        ORDINARY,
        /** Can be appended to, modified and truncated. */
        APPENDER,
        /** Named after a master file, such as a thumbnail. */
        SLAVE
    }

    private static final int MAX_TEXT = 8192;
    private static final int FIELDS_START = 10;
    private static final int FIELDS_END = FIELDS_START + 27;
    private static final int TRUNK_FIELDS = 16;
    private static final int SUFFIX = 7;
    private static final long APPENDER_BIT = 1L << 58;
    private static final long TRUNK_BIT = 1L << 59;
    private static final int MAX_STORAGE_ID = (1 << 24) - 1;

    private static final int MAX_PATH = 127;

    private static final Pattern URL =
            Pattern.compile("(?:(?i:https?)://[^?#\\s]*)?/([^/?#]+(?:/[^/?#]+){4})(?:[?#]\\S*)?");

    private final String group;
    private final String path;
    private final ByteBuffer fields;
    private final Kind kind;

    private FileId(String group, String path) {
        this.group = group;
        this.path = path;
        this.fields = ByteBuffer.wrap(Base64.getUrlDecoder().decode(path.substring(FIELDS_START, FIELDS_END)));
        this.kind = !hasServerSuffix() ? Kind.SLAVE : hasBit(APPENDER_BIT) ? Kind.APPENDER : Kind.ORDINARY;
    }

    /**
     * Reads an id, an id with a leading slash, or an HTTP URL that ends in one.
     *
     * @throws IllegalArgumentException if the text is none of these
     */
    public static FileId parse(String text) {
        // A plain id is the usual case, and is read on every call, so it does not go through the pattern.
        String id = text.length() > MAX_TEXT ? "" : text.strip();
        if (id.startsWith("/") || id.indexOf(':') >= 0) {
            Matcher url = URL.matcher(id);
            id = url.matches() ? url.group(1) : "";
        }
        int slash = id.indexOf('/');
        String group = id.substring(0, Math.max(slash, 0));
        String path = id.substring(slash + 1);
        if (!Names.isGroup(group) || !isPath(path)) {
            throw new IllegalArgumentException(Names.quote(text) + " is not a FastDFS file id: expected a group, "
                    + "Mxx/xx/xx and the name that a storage gave, as in "
                    + "group1/M00/00/00/fwAAAWVd7l2AcQd1AAAABTYQpoY123.jpg");
        }
        return new FileId(group, path);
    }

    private static boolean isPath(String path) {
        if (path.length() < FIELDS_END || path.length() > MAX_PATH || path.charAt(0) != 'M') {
            return false;
        }
        for (int at = 1; at < FIELDS_START; at += 3) {
            if (!isHex(path.charAt(at)) || !isHex(path.charAt(at + 1)) || path.charAt(at + 2) != '/') {
                return false;
            }
        }
        return Names.isNamePart(path, FIELDS_START) && path.lastIndexOf('.', FIELDS_END - 1) < 0;
    }

    private static boolean isHex(char c) {
        return (c >= '0' && c <= '9') || (c >= 'A' && c <= 'F');
    }

    /** The group that holds the file. */
    public String group() {
        return group;
    }

    /** The name within the group, from {@code Mxx/} on. */
    public String path() {
        return path;
    }

    /** The extension without its dot, or the empty string. */
    public String extension() {
        int dot = extensionDot();
        return dot < 0 ? "" : path.substring(dot + 1);
    }

    /** What the file allows. */
    public Kind kind() {
        return kind;
    }

    /** When the file was stored, by its storage's clock. A slave file carries its master's time. */
    public Instant created() {
        return Instant.ofEpochSecond(Integer.toUnsignedLong(fields.getInt(4)));
    }

    /**
     * The id that a slave of this file has, whether or not it exists.
     *
     * @throws FastDfsException.BadRequest if no slave can have that prefix and extension
     */
    public FileId slave(String prefix, @Nullable String extension) {
        int dot = extensionDot();
        String suffix = Names.extension(extension);
        String stem = (dot < 0 ? path : path.substring(0, dot)) + Names.prefix(prefix);
        FileId slave = parse(group + "/" + stem + (suffix.isEmpty() ? "" : "." + suffix));
        // A storage tells files apart by the length and the ending of their names.
        boolean readsAsMaster = slave.kind != Kind.SLAVE || (hasBit(TRUNK_BIT) && slave.path.length() <= path.length());
        if (readsAsMaster || slave.path.endsWith("-m")) {
            throw new FastDfsException.BadRequest("a storage would mistake the slave " + slave
                    + " for its master or for metadata: use a longer prefix, and no name that ends in -m");
        }
        return slave;
    }

    /** The storage that first stored the file: its id or its IPv4 address. Only to compare, never to dial. */
    String source() {
        int id = Integer.reverseBytes(sourceField());
        if (id > 0 && id <= MAX_STORAGE_ID) {
            return Integer.toString(id);
        }
        return (id & 0xFF) + "." + (id >>> 8 & 0xFF) + "." + (id >>> 16 & 0xFF) + "." + (id >>> 24);
    }

    int sourceField() {
        return fields.getInt(0);
    }

    /** The size of an ordinary file. */
    long size() {
        long field = fields.getLong(8);
        return field < 0 || hasBit(TRUNK_BIT) ? field & 0xFFFF_FFFFL : field;
    }

    /** The CRC of an ordinary file. */
    int crc() {
        return fields.getInt(16);
    }

    private boolean hasBit(long bit) {
        return (fields.getLong(8) & bit) != 0;
    }

    private int extensionDot() {
        return path.indexOf('.', path.length() - SUFFIX);
    }

    /** A storage ends each name with seven characters: digits, then the extension if there is one. */
    private boolean hasServerSuffix() {
        int start = FIELDS_END + (hasBit(TRUNK_BIT) ? TRUNK_FIELDS : 0);
        if (path.length() != start + SUFFIX) {
            return false;
        }
        int end = start;
        while (end < path.length() && Character.isDigit(path.charAt(end))) {
            end++;
        }
        return end == path.length() || path.charAt(end) == '.';
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof FileId id && path.equals(id.path) && group.equals(id.group);
    }

    @Override
    public int hashCode() {
        return 31 * group.hashCode() + path.hashCode();
    }

    /** The group, a slash and the path: the form that every FastDFS tool takes. */
    @Override
    public String toString() {
        return group + "/" + path;
    }
}
