package dev.connpool.ssdb.internal.protocol;

import java.util.Arrays;
import java.util.List;

/** Finds replies that lack blocks, by what the reply to each command must look like. */
public final class ReplyShape {
    private static final byte[] ONE = {'1'};

    private ReplyShape() {}

    /** Throws if the reply lacks blocks. */
    public static void check(Request request, List<byte[]> reply) throws CutReplyException {
        if (Status.isOk(reply) && !fits(request, reply)) {
            throw new CutReplyException("the server left out part of its reply to " + request.command()
                    + ", as it does when out of memory");
        }
    }

    /** A status with a number always fits the server's smallest buffer, and a plain list has no shape to check. */
    private static boolean fits(Request request, List<byte[]> reply) {
        int arguments = request.blocks().size() - 1;
        int values = reply.size() - 1;
        return switch (request.command()) {
            case "get", "getset", "substr", "getrange", "hget", "qfront", "qback", "qget" -> values > 0;
            case "qpop", "qpop_front", "qpop_back" ->
                values > 0 || (arguments > 1 && !Arrays.equals(request.blocks().get(2), ONE));
            case "multi_exists", "multi_hsize", "multi_zsize" -> values == 2 * arguments;
            case "multi_hexists", "multi_zexists" -> values == 2 * (arguments - 1);
            case "multi_get", "multi_hget", "multi_zget" -> values % 2 == 0;
            case "zscan", "zrscan", "zrange", "zrrange", "zpop_front", "zpop_back" -> values % 2 == 0;
            case "scan", "hscan", "hgetall" -> values % 2 == 0 && keysAreSorted(reply, 1);
            case "rscan", "hrscan" -> values % 2 == 0 && keysAreSorted(reply, -1);
            default -> true;
        };
    }

    /** Between two dropped blocks, values stand in the places of keys. */
    private static boolean keysAreSorted(List<byte[]> reply, int direction) {
        for (int i = 3; i < reply.size(); i += 2) {
            if (Integer.signum(Arrays.compareUnsigned(reply.get(i), reply.get(i - 2))) != direction) {
                return false;
            }
        }
        return true;
    }
}
