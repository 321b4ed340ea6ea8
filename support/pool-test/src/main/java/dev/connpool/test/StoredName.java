package dev.connpool.test;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Base64;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;

/**
 * A file's name within its group: {@code M00/HH/HH/}, then 27 characters of base64 that hold the
 * source, time, size and CRC, then the extension padded with digits to 7 characters.
 *
 * <p>Only text that matches {@link #STORABLE} becomes a name, and only names become paths. That is
 * what keeps requests inside the data folder.
 */
final class StoredName {
    static final int EXTENSION_BYTES = 6;
    static final int PREFIX_BYTES = 16;
    static final int LIMIT = 128;

    private static final int DIRECTORY_LENGTH = 10;
    private static final int FIELDS_END = DIRECTORY_LENGTH + 27;
    private static final int SUFFIX_LENGTH = EXTENSION_BYTES + 1;
    private static final int ORDINARY_LENGTH = FIELDS_END + SUFFIX_LENGTH;
    private static final long APPENDER = 1L << 58;

    private static final String DIRECTORY = "M00/[0-9A-F]{2}/[0-9A-F]{2}/";
    private static final Pattern WELL_FORMED = Pattern.compile(DIRECTORY + "[^/]+");
    private static final Pattern STORABLE = Pattern.compile(DIRECTORY + "[\\w-]{27}[\\w.-]*");
    private static final Pattern PART = Pattern.compile("[\\w.-]*");

    final String text;

    private StoredName(String text) {
        this.text = text;
    }

    static StoredName parse(String text) throws Refusal {
        Refusal.validate(text.length() < LIMIT && WELL_FORMED.matcher(text).matches());
        Refusal.unless(STORABLE.matcher(text).matches(), Refusal.NOT_FOUND);
        return new StoredName(text);
    }

    /** Checks an extension or a slave prefix. */
    static String part(String text) throws Refusal {
        Refusal.validate(PART.matcher(text).matches());
        return text;
    }

    static StoredName create(int source, long time, long size, int crc, boolean appender, String extension) {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        StringBuilder suffix = new StringBuilder(extension.isEmpty() ? "" : "." + extension);
        while (suffix.length() < SUFFIX_LENGTH) {
            suffix.insert(0, random.nextInt(10));
        }
        String directory = String.format(Locale.ROOT, "M00/00/%02X/", random.nextInt(256));
        return new StoredName(directory + fields(source, time, size, crc, appender) + suffix);
    }

    /** The name of this appender file once it is an ordinary one. */
    StoredName regenerated(int source, long time, long size, int crc) {
        return new StoredName(text.substring(0, DIRECTORY_LENGTH)
                + fields(source, time, size, crc, false)
                + text.substring(text.length() - SUFFIX_LENGTH));
    }

    StoredName slave(String prefix, String extension) throws Refusal {
        // That name is taken by the master's metadata.
        Refusal.validate(!(prefix.equals("-m") && extension.isEmpty()));
        int dot = text.indexOf('.', text.length() - SUFFIX_LENGTH);
        String separator = extension.isEmpty() || extension.startsWith(".") ? "" : ".";
        return parse((dot < 0 ? text : text.substring(0, dot)) + prefix + separator + extension);
    }

    /** The id of the storage that took the upload. */
    int source() {
        return decode().order(ByteOrder.LITTLE_ENDIAN).getInt(0);
    }

    /** When the upload was taken, in seconds. */
    long created() {
        return Integer.toUnsignedLong(decode().getInt(4));
    }

    /** The name of the file that holds this one's metadata. */
    String metadata() {
        return text + Disk.METADATA_SUFFIX;
    }

    int crc() {
        return decode().getInt(16);
    }

    boolean isAppender() {
        return (decode().getLong(8) & APPENDER) != 0;
    }

    /** Whether the name describes the content, as that of an appender or a slave file does not. */
    boolean isOrdinary() {
        return text.length() <= ORDINARY_LENGTH && !isAppender();
    }

    private ByteBuffer decode() {
        return ByteBuffer.wrap(Base64.getUrlDecoder().decode(text.substring(DIRECTORY_LENGTH, FIELDS_END)));
    }

    private static String fields(int source, long time, long size, int crc, boolean appender) {
        // The upper half of a size under 4 GB is noise, which keeps equal files' names apart.
        long noise = Long.MIN_VALUE | (ThreadLocalRandom.current().nextLong(1 << 23) << 32);
        long sizeField = appender ? noise | APPENDER : size >>> 32 == 0 ? noise | size : size;
        ByteBuffer fields = ByteBuffer.allocate(20)
                .putInt(Integer.reverseBytes(source))
                .putInt((int) time)
                .putLong(sizeField)
                .putInt(crc);
        return Base64.getUrlEncoder().withoutPadding().encodeToString(fields.array());
    }
}
