package dev.connpool.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.connpool.core.CloseReason;
import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.PersistenceConfiguration;
import jakarta.persistence.PersistenceException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;

/** What applications run on a data source. None of it may cost or leak a connection. */
@ParameterizedClass
@EnumSource(Driver.class)
class FrameworksTest extends DatabaseFixture {
    // Flyway needs two connections.
    private final PoolDataSource pool =
            start(builder().pool(oneConnection().maxActive(2).build()));
    private final JdbcTemplate jdbc = new JdbcTemplate(pool);

    FrameworksTest(Driver driver) throws IOException {
        super(driver);
    }

    @AfterEach
    @Override
    void closePools() {
        try {
            assertThat(pool.stats().busy()).isZero();
            assertThat(pool.stats().closed(CloseReason.BROKEN)).isZero();
        } finally {
            super.closePools();
        }
    }

    @EnableTransactionManagement
    static class Transactions {}

    static class Orders {
        private final JdbcTemplate jdbc;

        Orders(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @Transactional
        public void add(int... ids) {
            for (int id : ids) {
                jdbc.update("insert into orders values (?)", id);
            }
        }

        @Transactional(readOnly = true, isolation = org.springframework.transaction.annotation.Isolation.SERIALIZABLE)
        public int isolationOfReport() {
            return isolation();
        }

        public int isolation() {
            return jdbc.execute((ConnectionCallback<Integer>) Connection::getTransactionIsolation);
        }
    }

    @Test
    void jdbcTemplateAndTransactional() {
        jdbc.execute("drop table if exists orders");
        jdbc.execute("create table orders (id int primary key)");
        jdbc.batchUpdate("insert into orders values (?)", List.of(new Object[] {1}, new Object[] {2}));
        try (var context = new AnnotationConfigApplicationContext()) {
            context.register(Transactions.class);
            context.registerBean(JdbcTransactionManager.class, () -> new JdbcTransactionManager(pool));
            context.registerBean(Orders.class, () -> new Orders(jdbc));
            context.refresh();
            Orders orders = context.getBean(Orders.class);

            assertThat(orders.isolationOfReport()).isEqualTo(Connection.TRANSACTION_SERIALIZABLE);
            assertThat(orders.isolation()).isNotEqualTo(Connection.TRANSACTION_SERIALIZABLE);
            orders.add(3, 4);
            assertThatExceptionOfType(DuplicateKeyException.class).isThrownBy(() -> orders.add(5, 1));
        }
        assertThat(jdbc.queryForList("select id from orders order by id", Integer.class))
                .containsExactly(1, 2, 3, 4);
    }

    @Entity(name = "Customer")
    static class Customer {
        @Id
        @GeneratedValue(strategy = GenerationType.IDENTITY)
        Long id;

        @Column(unique = true)
        String name;

        Customer() {}

        Customer(String name) {
            this.name = name;
        }
    }

    @Test
    void jpaWithHibernate() {
        try (EntityManagerFactory jpa = new PersistenceConfiguration("shop")
                .managedClass(Customer.class)
                .property("jakarta.persistence.nonJtaDataSource", pool)
                .property(PersistenceConfiguration.SCHEMAGEN_DATABASE_ACTION, "drop-and-create")
                .createEntityManagerFactory()) {
            Customer first = new Customer("first");
            jpa.runInTransaction(entities -> entities.persist(first));
            assertThatExceptionOfType(PersistenceException.class)
                    .isThrownBy(() -> jpa.runInTransaction(entities -> {
                        entities.persist(new Customer("second"));
                        entities.persist(new Customer("first"));
                    }));
            Customer found = jpa.callInTransaction(entities -> entities.find(Customer.class, first.id));
            assertThat(found.name).isEqualTo("first");
        }
        assertThat(jdbc.queryForList("select name from Customer", String.class)).containsExactly("first");
    }

    @Test
    void flywayInAnotherSchema(@TempDir Path scripts) throws IOException, SQLException {
        Files.writeString(scripts.resolve("V1__create.sql"), "create table stock (amount int);");
        Files.writeString(scripts.resolve("V2__fill.sql"), "insert into stock values (7);");
        admin("drop schema if exists migrated");
        String where = isPostgres ? "show search_path" : "select database()";
        String original = query(pool, where);
        Flyway flyway = Flyway.configure()
                .dataSource(pool)
                .schemas("migrated")
                .locations("filesystem:" + scripts)
                .load();

        assertThat(flyway.migrate().migrationsExecuted).isEqualTo(2);

        assertThat(query(pool, "select amount from migrated.stock")).isEqualTo("7");
        try (Connection one = pool.getConnection();
                Connection two = pool.getConnection()) {
            assertThat(List.of(query(one, where), query(two, where))).containsOnly(original);
        }
    }
}
