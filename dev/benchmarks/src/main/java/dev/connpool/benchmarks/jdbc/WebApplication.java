package dev.connpool.benchmarks.jdbc;

import java.io.IOException;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntSupplier;
import javax.sql.DataSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/**
 * Spring MVC on Tomcat and virtual threads. A request is one transaction with one query. Its path chooses the pool, so
 * that all pools run under the same compiled code.
 */
@RestController
@EnableAutoConfiguration
public class WebApplication {
    static final String PORT_PREFIX = "port ";
    private static final Map<String, IntSupplier> TRANSACTIONS = new HashMap<>();

    /** Takes the URL and then the pools. It prints its port, and runs until its input ends. */
    public static void main(String[] args) throws SQLException, IOException {
        for (String pool : List.of(args).subList(1, args.length)) {
            DataSource source = JdbcPool.valueOf(pool).dataSource(args[0]);
            TransactionTemplate transaction = new TransactionTemplate(new JdbcTransactionManager(source));
            JdbcTemplate jdbc = new JdbcTemplate(source);
            TRANSACTIONS.put(
                    pool,
                    () -> transaction
                            .execute(status -> jdbc.queryForList("select ?", Integer.class, 1))
                            .size());
        }
        ConfigurableApplicationContext context = SpringApplication.run(
                WebApplication.class,
                "--server.address=127.0.0.1",
                "--server.port=0",
                "--server.tomcat.max-keep-alive-requests=-1",
                "--server.tomcat.accept-count=1000",
                "--spring.threads.virtual.enabled=true",
                "--management.observations.enable.http=false",
                "--pool.fastdfs.enabled=false",
                "--spring.main.banner-mode=off",
                "--logging.level.root=error");
        System.out.println(PORT_PREFIX + context.getEnvironment().getProperty("local.server.port"));
        System.in.readAllBytes();
        System.exit(0);
    }

    /** Answers with a body of one "#", which is how the client finds the end of a response. */
    @GetMapping("/{pool}")
    public String request(@PathVariable String pool) {
        return "#".repeat(Objects.requireNonNull(TRANSACTIONS.get(pool)).getAsInt());
    }
}
