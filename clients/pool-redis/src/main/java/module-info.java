/**
 * Jedis on the pool. Only the {@code spring} and {@code autoconfigure} packages need Spring, so their users bring it.
 * Jedis and Spring are automatic modules, whose manifests fix their names.
 */
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"})
module dev.connpool.redis {
    requires static org.jspecify;
    requires transitive dev.connpool.core;
    requires transitive redis.clients.jedis;
    requires dev.connpool.client;
    requires org.apache.commons.pool2;
    requires static spring.data.redis;
    requires static spring.core;
    requires static spring.tx;
    requires static spring.beans;
    requires static spring.context;

    exports dev.connpool.redis;
    exports dev.connpool.redis.spring;

    opens dev.connpool.redis.autoconfigure;
}
