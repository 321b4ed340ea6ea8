package dev.connpool.benchmarks.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import dev.connpool.benchmarks.harness.Table;
import dev.connpool.benchmarks.harness.Turns;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.mybatis.spring.SqlSessionTemplate;
import org.mybatis.spring.transaction.SpringManagedTransactionFactory;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Spring's transactions of one statement, on as many threads as connections. The floor is HikariCP with auto-commit off and
 * no transaction marked read-only, so that only the statement and the commit are sent. A second HikariCP shows the noise:
 * each ratio is the median over rounds, in which every pool has one short turn.
 */
final class Transactions {
    private static final String READ = "select balance from Account where id = ";
    private static final String WRITE = "update Account set balance = balance + 1 where id = ";
    private static final Duration LEAD_IN = Duration.ofMillis(20);

    private enum Work {
        WRITES("writes"),
        MOSTLY_READS("80% read-only"),
        AUTO_COMMIT("no transaction"),
        MIXED("half in a transaction"),
        PROCEDURE("a procedure, no transaction"),
        VARIABLE("SET and a write"),
        PROCEDURE_AT_EASE("a procedure, on a third as many threads");

        final String label;

        Work(String label) {
            this.label = label;
        }

        boolean hasFloor() {
            return this == WRITES || this == MOSTLY_READS;
        }
    }

    private enum Contender {
        HIKARI,
        CONNPOOL,
        SECOND_HIKARI,
        FLOOR
    }

    private enum Framework {
        JDBC_TEMPLATE,
        JPA,
        MYBATIS
    }

    @Entity(name = "Account")
    static class Account {
        @Id
        int id;

        int balance;
    }

    interface Accounts {
        @Select(READ + "#{id}")
        int balance(int id);

        @Update(WRITE + "#{id}")
        void credit(int id);
    }

    private record Client(PlatformTransactionManager transactions, IntConsumer read, IntConsumer write) {}

    private final Map<Contender, DataSource> pools = new EnumMap<>(Contender.class);
    private final boolean isPostgres;

    private Transactions(String url) throws Exception {
        isPostgres = url.startsWith("jdbc:postgresql");
        pools.put(Contender.HIKARI, JdbcPool.HIKARI.dataSource(url));
        pools.put(Contender.CONNPOOL, JdbcPool.CONNPOOL.dataSource(url));
        pools.put(Contender.SECOND_HIKARI, JdbcPool.HIKARI.dataSource(url));
        if (!isPostgres) { // There HikariCP is the floor.
            HikariDataSource floor = new HikariDataSource();
            floor.setJdbcUrl(url);
            floor.setAutoCommit(false);
            pools.put(Contender.FLOOR, floor);
        }
        JdbcTemplate jdbc = new JdbcTemplate(pool(Contender.HIKARI));
        jdbc.execute("create table Account (id int primary key, balance int)");
        for (int id = 0; id < JdbcPool.SIZE; id++) {
            jdbc.update("insert into Account values (?, 0)", id);
        }
        jdbc.execute("create procedure credit(who int) "
                + (isPostgres ? "language sql as '" + WRITE + "who'" : WRITE + "who"));
    }

    /** Takes the URL. The properties {@code frameworks} and {@code work}, a pattern for its label, narrow the run. */
    public static void main(String[] args) throws Exception {
        LoggingSystem.get(Transactions.class.getClassLoader()).setLogLevel(null, LogLevel.ERROR);
        Transactions benchmark = new Transactions(args[0]);
        Table table = new Table(
                "Transactions through " + args[0].substring(0, args[0].indexOf("://")),
                List.of(
                        "HikariCP, k/s",
                        "PoolDataSource, k/s",
                        "% of HikariCP",
                        "second HikariCP, %",
                        "% of the floor"));
        Map<Framework, Map<Contender, Client>> clients = new EnumMap<>(Framework.class);
        for (String name :
                System.getProperty("frameworks", "jdbc_template,mybatis,jpa").split(",", -1)) {
            Framework framework = Framework.valueOf(name.toUpperCase(Locale.ROOT));
            clients.put(framework, benchmark.warmUp(framework));
        }
        for (Map.Entry<Framework, Map<Contender, Client>> framework : clients.entrySet()) {
            benchmark.measure(framework.getKey(), framework.getValue(), table);
        }
        System.out.println(table.toMarkdown().replace("failed", "–"));
        System.exit(0);
    }

    private Map<Contender, Client> warmUp(Framework framework) throws InterruptedException {
        Map<Contender, Client> clients = new EnumMap<>(Contender.class);
        pools.forEach((pool, source) -> clients.put(pool, client(framework, source)));
        for (Map.Entry<Contender, Client> client : clients.entrySet()) {
            for (Work work : List.of(Work.WRITES, Work.MOSTLY_READS)) {
                run(client.getKey(), client.getValue(), work, Main.WARM_UP.dividedBy(2L * clients.size()));
            }
        }
        return clients;
    }

    private void measure(Framework framework, Map<Contender, Client> clients, Table table) throws Exception {
        for (Work work : Stream.of(Work.values())
                .filter(work -> work.hasFloor() || framework == Framework.JDBC_TEMPLATE)
                .filter(work -> work.label.matches(System.getProperty("work", ".*")))
                .toList()) {
            List<Contender> contenders = new ArrayList<>(pools.keySet());
            contenders.removeIf(pool -> pool == Contender.FLOOR && !work.hasFloor());
            for (Contender pool : List.of(Contender.HIKARI, Contender.CONNPOOL)) {
                run(pool, Objects.requireNonNull(clients.get(pool)), work, Main.WARM_UP.dividedBy(10));
            }
            List<List<Double>> rates = Turns.take(
                    Rounds.COUNT,
                    contenders,
                    pool -> run(pool, Objects.requireNonNull(clients.get(pool)), work, Load.MEASURED)[0]);
            List<Double> hikari = rates.get(0);
            List<Double> ours = rates.get(1);
            table.rows().put(framework + ", " + work.label, new double[] {
                Turns.median(hikari),
                Turns.median(ours),
                percent(ours, hikari),
                percent(rates.get(2), hikari),
                rates.size() > 3 ? percent(ours, rates.get(3)) : Double.NaN
            });
        }
    }

    private static double percent(List<Double> rates, List<Double> base) {
        return 100 * Turns.median(Turns.ratios(rates, base));
    }

    private double[] run(Contender pool, Client client, Work work, Duration time) throws InterruptedException {
        TransactionTemplate writing = new TransactionTemplate(client.transactions());
        TransactionTemplate reading = new TransactionTemplate(client.transactions());
        reading.setReadOnly(pool != Contender.FLOOR);
        JdbcTemplate jdbc = new JdbcTemplate(pool(pool));
        int threads = work == Work.PROCEDURE_AT_EASE ? JdbcPool.SIZE / 3 : JdbcPool.SIZE;
        return new Load(threads, Thread::new, 0, 1).run(LEAD_IN, time, id -> {
            double chance = ThreadLocalRandom.current().nextDouble();
            if (work == Work.AUTO_COMMIT || (work == Work.MIXED && chance < 0.5)) {
                client.read().accept(id);
            } else if (work == Work.PROCEDURE || work == Work.PROCEDURE_AT_EASE) {
                jdbc.update("call credit(?)", id);
            } else if (work == Work.MOSTLY_READS && chance < 0.8) {
                reading.executeWithoutResult(status -> client.read().accept(id));
            } else {
                writing.executeWithoutResult(status -> {
                    if (work == Work.VARIABLE) {
                        jdbc.execute(isPostgres ? "set app.tenant = 'a'" : "set @tenant = 'a'");
                    }
                    client.write().accept(id);
                });
            }
            return 0;
        });
    }

    private DataSource pool(Contender pool) {
        return Objects.requireNonNull(pools.get(pool));
    }

    private static Client client(Framework framework, DataSource source) {
        return switch (framework) {
            case JDBC_TEMPLATE -> {
                JdbcTemplate jdbc = new JdbcTemplate(source);
                yield new Client(
                        new JdbcTransactionManager(source),
                        id -> jdbc.queryForObject(READ + "?", Integer.class, id),
                        id -> jdbc.update(WRITE + "?", id));
            }
            case JPA -> {
                LocalContainerEntityManagerFactoryBean bean = new LocalContainerEntityManagerFactoryBean();
                bean.setDataSource(source);
                bean.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
                bean.setManagedTypes(PersistenceManagedTypes.of(Account.class.getName()));
                bean.afterPropertiesSet();
                EntityManagerFactory factory = Objects.requireNonNull(bean.getObject());
                EntityManager entities = SharedEntityManagerCreator.createSharedEntityManager(factory);
                yield new Client(
                        new JpaTransactionManager(factory),
                        id -> entities.find(Account.class, id),
                        id -> entities.createQuery(WRITE + "?1")
                                .setParameter(1, id)
                                .executeUpdate());
            }
            case MYBATIS -> {
                Configuration settings =
                        new Configuration(new Environment("benchmark", new SpringManagedTransactionFactory(), source));
                settings.addMapper(Accounts.class);
                Accounts accounts = new SqlSessionTemplate(new SqlSessionFactoryBuilder().build(settings))
                        .getMapper(Accounts.class);
                yield new Client(new JdbcTransactionManager(source), accounts::balance, accounts::credit);
            }
        };
    }
}
