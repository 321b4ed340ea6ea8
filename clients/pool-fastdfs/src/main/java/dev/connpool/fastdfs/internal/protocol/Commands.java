package dev.connpool.fastdfs.internal.protocol;

import java.nio.ByteBuffer;

/** The codes of the commands that are encoded without the library. */
public final class Commands {
    public static final byte SYNC_UPDATE_FILE = 18;
    static final byte APPEND_FILE = 24;
    public static final byte SYNC_RENAME_FILE = 40;
    public static final byte GET_STATUS = 64;
    public static final byte GET_SETTINGS = 75;
    public static final byte LIST_GROUPS = 91;
    public static final byte LIST_STORAGES = 92;
    static final byte REPLY = 100;
    public static final byte QUERY_STORE_WITHOUT_GROUP_ONE = 101;
    public static final byte QUERY_FETCH_ONE = 102;
    public static final byte QUERY_STORE_WITH_GROUP_ONE = 104;
    public static final byte QUERY_STORE_WITHOUT_GROUP_ALL = 106;
    public static final byte QUERY_STORE_WITH_GROUP_ALL = 107;
    static final byte ACTIVE_TEST = 111;

    private Commands() {}

    public static byte[] header(byte command, long bodyLength, int flags) {
        return ByteBuffer.allocate(FastDfsConnection.HEADER)
                .putLong(bodyLength)
                .put(command)
                .put((byte) flags)
                .array();
    }
}
