/** The FastDFS client. */
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"}) // The official library has no descriptor.
module dev.connpool.fastdfs {
    requires static org.jspecify;
    requires transitive dev.connpool.core;
    requires transitive fastdfs.client.java;
    requires dev.connpool.client;

    exports dev.connpool.fastdfs;

    // For JSON mappers, which read the records behind the API's interfaces.
    opens dev.connpool.fastdfs.internal.protocol;
}
