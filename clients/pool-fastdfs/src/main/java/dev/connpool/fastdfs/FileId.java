package dev.connpool.fastdfs;

import static dev.connpool.client.Arguments.notNull;

import dev.connpool.fastdfs.internal.protocol.FileNames;
import dev.connpool.fastdfs.internal.protocol.Names;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.net.URL;
import java.time.Instant;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Names a stored file, as in {@code group1/M00/00/00/fwAAAWVd7l2AcQd1AAAABTYQpoY123.jpg}. Store its text. */
public final class FileId implements Serializable {
    /** What a file allows, as its name tells. */
    public enum Kind {
        /** Never changes, and its name holds its size and CRC. */
        ORDINARY,
        /** Can be appended to, modified and truncated. */
        APPENDER,
        /** Named after a master file, such as a thumbnail. */
        SLAVE
    }

    /** The text is not a file id. */
    public static final class Malformed extends IllegalArgumentException {
        private Malformed(String text, String reason) {
            super(Names.quote(text) + " is not a FastDFS file id: " + reason);
        }
    }

    private static final long serialVersionUID = 1;
    private static final int MAX_TEXT = 8192;

    /** What may stand before an id: a scheme, or a host that cannot be a group, and then any path. */
    private static final String LOCATION =
            "(?:(?i:https?:)?//[^/?#\\s]+|[^/?#\\s]*\\w\\.[\\w-]+|[^/?#\\s]+:\\d+|localhost)";

    private static final String START = "(?:" + LOCATION + "(?:/[^?#\\s]*)?/|/(?!/))?";
    private static final String END = "(?<path>M[^/?#]+(?:/[^/?#]+){3})(?:[?#].*)?";
    private static final Pattern URL = Pattern.compile(START + "(?<group>[^/?#]+)/+" + END);
    private static final Pattern URL_WITHOUT_GROUP = Pattern.compile(START + END);
    private static final String EXPECTED =
            "expected a group, Mxx/xx/xx and the name that a storage gave, as in group1/M00/00/00/fwAAAWVd7l2AcQd1AAAABTYQpoY123.jpg";

    /** A backslash, as on Windows, and a slash as JSON and URLs escape it. */
    private static final Pattern OTHER_SLASH = Pattern.compile("\\\\+/?|(?i:%2F|%5C)");

    private final String group;
    private final String path;
    private final Kind kind;

    private FileId(String group, String path, boolean knownSlave) {
        this.group = group;
        this.path = path;
        this.kind = knownSlave ? Kind.SLAVE : FileNames.kind(path);
    }

    /**
     * Reads an id, alone, after a slash or at the end of an HTTP URL, whose scheme may be missing. Its slashes may be
     * backslashes, or escaped as in a URL.
     *
     * @throws Malformed if the text is none of these
     */
    public static FileId parse(String text) {
        // A plain id is the usual case, and is read on every call, so it does not go through the patterns.
        String id = stripped(text);
        int slash = id.indexOf('/');
        String group = id.substring(0, Math.max(slash, 0));
        String path = id.substring(slash + 1);
        if (Names.isGroup(group) && FileNames.isPath(path)) {
            return new FileId(group, path, false);
        }
        Matcher url = match(URL, id);
        if (url != null && Names.isGroup(url.group("group"))) {
            return new FileId(url.group("group"), url.group("path"), false);
        }
        boolean lacksGroup = match(URL_WITHOUT_GROUP, id) != null;
        throw new Malformed(text, lacksGroup ? "it has no group; FileId.parseInGroup reads such text" : EXPECTED);
    }

    /**
     * Reads a path or a URL that has no group, such as {@code https://files.example.com/M00/...}, as a file of this group.
     * Whatever a URL has before {@code Mxx} is ignored.
     *
     * @throws Malformed if the text is neither, nor an id of this group
     */
    public static FileId parseInGroup(String group, String text) {
        if (!Names.isGroup(notNull(group, "group"))) {
            throw new Malformed(group + "/" + notNull(text, "text"), EXPECTED);
        }
        Matcher url = match(URL_WITHOUT_GROUP, stripped(text));
        FileId id = url == null ? parse(text) : new FileId(group, url.group("path"), false);
        if (!id.group.equals(group)) {
            throw new Malformed(text, "expected the group " + group);
        }
        return id;
    }

    private static String stripped(String text) {
        return notNull(text, "text").length() > MAX_TEXT ? "" : text.strip();
    }

    private static @Nullable Matcher match(Pattern form, String text) {
        Matcher url = form.matcher(OTHER_SLASH.matcher(text).replaceAll("/"));
        return url.matches() && FileNames.isPath(url.group("path")) ? url : null;
    }

    /** The same as {@link #parse}, under the name that Spring and JAX-RS look for when they bind text. */
    public static FileId valueOf(String text) {
        return parse(text);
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
        return Instant.ofEpochSecond(FileNames.epochSecond(this));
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
        String name = stem + (suffix.isEmpty() ? "" : "." + suffix);
        if (name.length() > FileNames.MAX_PATH) {
            throw new FastDfsException.BadRequest(
                    "the slave's name " + name + " is over " + FileNames.MAX_PATH + " characters");
        }
        // A storage tells files apart by the length and the ending of their names.
        if (name.equals(path) || (FileNames.isInTrunk(this) && name.length() <= path.length()) || name.endsWith("-m")) {
            throw new FastDfsException.BadRequest("a storage would mistake the slave " + group + "/" + name
                    + " for its master or for metadata: use a longer prefix, and no name that ends in -m");
        }
        return new FileId(group, name, true);
    }

    private int extensionDot() {
        return path.indexOf('.', path.length() - FileNames.SUFFIX);
    }

    private Object writeReplace() {
        return new Serialized(toString(), kind == Kind.SLAVE);
    }

    @SuppressWarnings("UnusedVariable") // Serialization fixes the signature.
    private void readObject(ObjectInputStream in) throws InvalidObjectException {
        throw new InvalidObjectException("a FileId is serialized as its text");
    }

    /** The text is parsed again, so that a stream cannot make an invalid id. */
    private record Serialized(String text, boolean slave) implements Serializable {
        private Object readResolve() {
            FileId id = parse(text);
            return new FileId(id.group, id.path, slave);
        }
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
