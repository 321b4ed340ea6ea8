/** A JDBC data source on the pool. */
module dev.connpool.jdbc {
    requires static org.jspecify;
    requires transitive dev.connpool.core;
    requires transitive java.sql;

    exports dev.connpool.jdbc;
}
