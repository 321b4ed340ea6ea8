package dev.connpool.ssdb.internal.protocol;

import java.util.HashMap;
import java.util.Map;

/**
 * What the client knows of a command, be it sent typed, raw or in a pipeline.
 *
 * @param name the command; "request" for all that are not listed, which bounds metric tags
 * @param readOnly whether it can be sent again after its connection is lost
 * @param shape a letter for each argument to check: k for a key or name, s for a score, t for
 *     seconds to live and a dash for anything
 * @param repeated how many of the last letters repeat for further arguments
 * @param output what the size of its reply depends on
 */
public record CommandSpec(String name, boolean readOnly, String shape, int repeated, Output output) {
    /** What the size of a reply depends on. */
    public enum Output {
        /** Nothing: it has a number or two for each key. */
        FIXED,
        /** Nothing, but the server walks through a collection to answer. */
        SUMMARY,
        /** The values under the command's keys. */
        VALUES,
        /** The size of a whole hash, set or queue. */
        COLLECTION,
        /** The last argument, which is the most rows to return, and their sizes. */
        ROWS,
        /** The client does not know the command. */
        UNKNOWN
    }

    private static final CommandSpec UNLISTED = new CommandSpec("request", false, "", 0, Output.UNKNOWN);
    private static final Map<String, CommandSpec> LISTED = new HashMap<>();

    static {
        reads("", 0, "ping version info dbsize scan rscan keys rkeys");
        reads("", 0, "hlist hrlist zlist zrlist qlist qrlist");
        reads("k", 0, "get exists ttl strlen substr getrange getbit bitcount countbit");
        reads("k", 0, "hsize hgetall hscan hrscan hkeys hvals");
        reads("k", 0, "zsize zrange zrrange zscan zrscan zkeys zcount zsum zavg");
        reads("k", 0, "qsize qfront qback qget qslice qrange");
        reads("kk", 0, "hget hexists zget zexists zrank zrrank");
        reads("k", 1, "multi_get multi_exists multi_hget multi_hexists multi_hsize");
        reads("k", 1, "multi_zget multi_zexists multi_zsize");

        writes("k", 0, "set setnx getset del incr decr setbit hclear");
        writes("k", 0, "zclear zpop_front zpop_back zremrangebyrank zremrangebyscore");
        writes("k", 0, "qpush qpush_front qpush_back qpop qpop_front qpop_back");
        writes("k", 0, "qtrim_front qtrim_back qclear qset");
        writes("kk", 0, "hset hdel hincr hdecr zdel zincr zdecr");
        writes("k-t", 0, "setx");
        writes("kt", 0, "expire");
        writes("kks", 0, "zset");
        writes("k", 1, "multi_del multi_hdel multi_zdel");
        writes("k-", 2, "multi_set");
        writes("kk-", 2, "multi_hset");
        writes("kks", 2, "multi_zset");

        returns(Output.SUMMARY, "dbsize zcount zsum zavg zrank zrrank zremrangebyrank zremrangebyscore");
        returns(Output.SUMMARY, "hclear zclear qclear qtrim_front qtrim_back");
        returns(Output.VALUES, "get getset substr getrange hget multi_get multi_hget");
        returns(Output.VALUES, "qfront qback qget qpop qpop_front qpop_back zpop_front zpop_back");
        returns(Output.COLLECTION, "hgetall qslice");
        returns(Output.ROWS, "scan rscan keys rkeys hlist hrlist zlist zrlist qlist qrlist");
        returns(Output.ROWS, "hscan hrscan hkeys hvals zrange zrrange zscan zrscan zkeys qrange");
    }

    static CommandSpec of(String command) {
        return LISTED.getOrDefault(command, UNLISTED);
    }

    /** The letter of the argument at {@code index}, counted from 0 after the command. */
    public char kindOf(int index) {
        int beyond = index - shape.length();
        if (beyond < 0) {
            return shape.charAt(index);
        }
        return repeated == 0 ? '-' : shape.charAt(shape.length() - repeated + beyond % repeated);
    }

    private static void reads(String shape, int repeated, String names) {
        list(true, shape, repeated, names);
    }

    private static void writes(String shape, int repeated, String names) {
        list(false, shape, repeated, names);
    }

    private static void list(boolean readOnly, String shape, int repeated, String names) {
        for (String name : names.split(" ", -1)) {
            LISTED.put(name, new CommandSpec(name, readOnly, shape, repeated, Output.FIXED));
        }
    }

    private static void returns(Output output, String names) {
        for (String name : names.split(" ", -1)) {
            CommandSpec spec = of(name);
            LISTED.put(name, new CommandSpec(name, spec.readOnly, spec.shape, spec.repeated, output));
        }
    }
}
