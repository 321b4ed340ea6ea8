package dev.connpool.ssdb;

/**
 * What every typed command is built on: the raw request and the codecs.
 *
 * <p>All commands are thread-safe and fail alike. {@link IllegalArgumentException} refuses, before
 * anything is sent, a null, a key or name that is empty or over 255 bytes, and a request over 128
 * MiB. {@link SsdbException} reports a refusal by the server, a failed connection or a reply over 895 MiB, and {@link
 * dev.connpool.core.PoolException} that no connection could be had.
 *
 * <p>Do not implement this: releases add methods.
 *
 * @param <K> the type of keys, names, fields and members
 * @param <V> the type of values and queue items
 */
public interface RawCommands<K, V> {
    /**
     * Sends any command. One that the client does not know is treated as a write: it is never sent
     * twice.
     *
     * @param arguments each one text (sent as UTF-8), a {@code byte[]}, an int or a long
     * @return the reply, which is a success or a miss
     */
    SsdbReply request(String command, Object... arguments);

    /** The codec of keys, names, fields and members. */
    SsdbCodec<K> keyCodec();

    /** The codec of values and queue items. */
    SsdbCodec<V> valueCodec();
}
