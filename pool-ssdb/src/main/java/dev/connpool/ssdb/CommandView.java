package dev.connpool.ssdb;

/** A client's commands with a pair of codecs. */
record CommandView<K, V>(Dispatcher dispatcher, SsdbCodec<K> keyCodec, SsdbCodec<V> valueCodec)
        implements SsdbCommands<K, V> {
    @Override
    public SsdbReply request(String command, Object... arguments) {
        return dispatcher.send(Request.of(command, arguments));
    }

    @Override
    public SsdbPipeline<K, V> pipeline() {
        return new SsdbPipeline<>(this, dispatcher);
    }
}
