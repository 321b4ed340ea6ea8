/**
 * A JDBC data source on the pool. Only the {@code autoconfigure} package needs Spring. Spring and Boot are automatic modules,
 * and a module that reads one of those reads them all.
 */
@SuppressWarnings("requires-automatic")
module dev.connpool.jdbc {
    requires static org.jspecify;
    requires transitive dev.connpool.core;
    requires transitive java.sql;
    requires static spring.context;

    exports dev.connpool.jdbc;

    opens dev.connpool.jdbc.autoconfigure;
}
