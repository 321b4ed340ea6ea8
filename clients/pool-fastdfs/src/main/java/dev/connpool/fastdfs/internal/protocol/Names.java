package dev.connpool.fastdfs.internal.protocol;

import static dev.connpool.client.Arguments.notNull;

import dev.connpool.fastdfs.FastDfsException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The server's rules for the parts of a name. Anything else it would cut or refuse. */
public final class Names {
    static final int MAX_GROUP = 16;
    private static final int MAX_PREFIX = 16;
    private static final int MAX_EXTENSION = 6;
    private static final int MAX_QUOTED = 120;

    private Names() {}

    public static boolean isGroup(String group) {
        return !group.isEmpty() && group.length() <= MAX_GROUP && consistsOf(group, "");
    }

    public static String group(String group) {
        return check(isGroup(notNull(group, "group")), "group", group, "1 to 16 of A-Z a-z 0-9");
    }

    public static boolean isExtension(String extension) {
        return extension.length() <= MAX_EXTENSION && !extension.startsWith(".") && consistsOf(extension, "._-");
    }

    /** Takes an extension with or without its dot; null means none. */
    public static String extension(@Nullable String given) {
        String extension = given == null ? "" : given.substring(given.startsWith(".") ? 1 : 0);
        return check(isExtension(extension), "extension", extension, "0 to 6 of A-Z a-z 0-9 . _ -");
    }

    /** The file's own extension if a storage can keep it whole, and otherwise none. */
    public static String extensionOf(Path file) {
        String name = String.valueOf(file.getFileName());
        int dot = name.lastIndexOf('.');
        return dot > 0 && isExtension(name.substring(dot + 1)) ? name.substring(dot + 1) : "";
    }

    public static String prefix(String prefix) {
        boolean valid =
                !notNull(prefix, "prefix").isEmpty() && prefix.length() <= MAX_PREFIX && consistsOf(prefix, "._-");
        return check(valid, "slave prefix", prefix, "1 to 16 of A-Z a-z 0-9 . _ -");
    }

    /** Makes a user's or a server's text safe for one line of a message. */
    public static String quote(String text) {
        String shown = text.length() > MAX_QUOTED ? text.substring(0, MAX_QUOTED) + "..." : text;
        return "'" + shown.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?") + "'";
    }

    private static boolean consistsOf(String text, String punctuation) {
        for (int at = 0; at < text.length(); at++) {
            char c = text.charAt(at);
            if (!(c < 128 && Character.isLetterOrDigit(c)) && punctuation.indexOf(c) < 0) {
                return false;
            }
        }
        return true;
    }

    private static String check(boolean valid, String what, String text, String rule) {
        if (!valid) {
            throw new FastDfsException.BadRequest("the " + what + " " + quote(text) + " must be " + rule);
        }
        return text;
    }
}
