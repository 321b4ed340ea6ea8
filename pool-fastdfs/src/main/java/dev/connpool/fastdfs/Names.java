package dev.connpool.fastdfs;

import java.nio.file.Path;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The server's rules for the parts of a name. Anything else it would cut or refuse. */
final class Names {
    static final String GROUP = "[A-Za-z0-9]{1,16}";

    private static final Pattern GROUP_PATTERN = Pattern.compile(GROUP);
    private static final Pattern EXTENSION = Pattern.compile("(?!\\.)[\\w.-]{0,6}");
    private static final Pattern PREFIX = Pattern.compile("[\\w.-]{1,16}");
    private static final int MAX_QUOTED = 120;

    private Names() {}

    static boolean isGroup(String group) {
        return GROUP_PATTERN.matcher(group).matches();
    }

    static String group(String group) {
        return check(isGroup(group), "group", group, "1 to 16 of A-Z a-z 0-9");
    }

    static boolean isExtension(String extension) {
        return EXTENSION.matcher(extension).matches();
    }

    /** Takes an extension with or without its dot; null means none. */
    static String extension(@Nullable String given) {
        String extension = given == null ? "" : given.substring(given.startsWith(".") ? 1 : 0);
        return check(isExtension(extension), "extension", extension, "0 to 6 of A-Z a-z 0-9 . _ -");
    }

    /** The file's own extension if a storage can keep it whole, and otherwise none. */
    static String extensionOf(Path file) {
        String name = String.valueOf(file.getFileName());
        int dot = name.lastIndexOf('.');
        return dot > 0 && isExtension(name.substring(dot + 1)) ? name.substring(dot + 1) : "";
    }

    static String prefix(String prefix) {
        return check(PREFIX.matcher(prefix).matches(), "slave prefix", prefix, "1 to 16 of A-Z a-z 0-9 . _ -");
    }

    /** Makes a user's or a server's text safe for one line of a message. */
    static String quote(String text) {
        String shown = text.length() > MAX_QUOTED ? text.substring(0, MAX_QUOTED) + "..." : text;
        return "'" + shown.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?") + "'";
    }

    private static String check(boolean valid, String what, String text, String rule) {
        if (!valid) {
            throw new FastDfsException.BadRequest("the " + what + " " + quote(text) + " must be " + rule);
        }
        return text;
    }
}
