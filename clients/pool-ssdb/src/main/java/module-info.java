/** The SSDB client. */
module dev.connpool.ssdb {
    requires transitive dev.connpool.core;
    requires dev.connpool.client;
    requires static org.jspecify;

    exports dev.connpool.ssdb;
}
