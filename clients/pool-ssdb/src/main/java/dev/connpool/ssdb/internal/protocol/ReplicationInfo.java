package dev.connpool.ssdb.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a server's {@code info} says of its own log, and of the logs that it follows. */
public final class ReplicationInfo {
    /** Any argument that the server does not know spares it the search for its key ranges. */
    public static final Request REQUEST = Request.trusted("info", List.of("replication".getBytes(UTF_8)));

    /** Each is a heading and lines of "name : value". */
    private final List<String> sections;

    /** Reads the reply to {@link #REQUEST}. A refusal shows no replication. */
    public ReplicationInfo(List<byte[]> reply) {
        sections = reply.stream().map(block -> new String(block, UTF_8)).toList();
    }

    /** The number of the last entry in its log, or the highest there is if it does not say. */
    public long logEnd() {
        return sections.stream()
                .mapToLong(it -> number(it, "max_seq"))
                .filter(end -> end >= 0)
                .findFirst()
                .orElse(Long.MAX_VALUE);
    }

    /** Whether it is still sending its older data to another master, which can show as in sync meanwhile. */
    public boolean isCopying() {
        return sections.stream()
                .anyMatch(it -> it.startsWith("client ")
                        && field(it, "type").equals("mirror")
                        && field(it, "status").equals("COPY"));
    }

    /**
     * The number of the last entry that it has applied from the source's log, or -1 if it does not follow that now. It may
     * know the source by another address than the client does. Then this is the least over all that it follows.
     */
    public long appliedFrom(String source) {
        List<String> all =
                sections.stream().filter(it -> it.startsWith("slaveof ")).toList();
        List<String> named = all.stream()
                .filter(it -> it.startsWith("slaveof " + source + "\n"))
                .toList();
        return (named.isEmpty() ? all : named)
                .stream()
                        .mapToLong(it -> field(it, "status").equals("SYNC") ? number(it, "last_seq") : -1)
                        .min()
                        .orElse(-1);
    }

    private static long number(String section, String name) {
        String digits = field(section, name);
        return digits.matches("\\d{1,18}") ? Long.parseLong(digits) : -1;
    }

    private static String field(String section, String name) {
        Matcher line = Pattern.compile("(?m)^ +" + name + " *: (.*)$").matcher(section);
        return line.find() ? line.group(1) : "";
    }
}
