/** What the FastDFS, Redis and SSDB clients share. It is not an API for applications. */
@SuppressWarnings("module") // The clients are built after this module.
module dev.connpool.client {
    requires static org.jspecify;
    requires transitive dev.connpool.core;

    exports dev.connpool.client to
            dev.connpool.fastdfs,
            dev.connpool.redis,
            dev.connpool.ssdb;
}
