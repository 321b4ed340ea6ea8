package dev.connpool.jdbc;

import dev.connpool.test.jdbc.DatabaseProduct;

/** The drivers that are tested, each with its server. */
enum Driver {
    POSTGRESQL(
            DatabaseProduct.POSTGRESQL, org.postgresql.jdbc.PgConnection.class, org.postgresql.jdbc.PgStatement.class),
    MARIADB(DatabaseProduct.MARIADB, org.mariadb.jdbc.Connection.class, org.mariadb.jdbc.Statement.class),
    MYSQL(DatabaseProduct.MARIADB, com.mysql.cj.jdbc.JdbcConnection.class, com.mysql.cj.jdbc.JdbcStatement.class);

    final DatabaseProduct product;
    final Class<? extends java.sql.Connection> connectionType;
    final Class<? extends java.sql.Statement> statementType;

    Driver(
            DatabaseProduct product,
            Class<? extends java.sql.Connection> connectionType,
            Class<? extends java.sql.Statement> statementType) {
        this.product = product;
        this.connectionType = connectionType;
        this.statementType = statementType;
    }

    /** Takes the URL of the server's own driver. */
    String url(String url) {
        return this == MYSQL ? url.replace("jdbc:mariadb:", "jdbc:mysql:") : url;
    }
}
