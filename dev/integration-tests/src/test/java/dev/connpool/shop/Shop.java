package dev.connpool.shop;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Query;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** A web application on JPA that makes each of the usual mistakes. */
@Configuration(proxyBeanMethods = false)
@EnableAutoConfiguration
@EnableJpaRepositories(considerNestedRepositories = true)
@Import({Shop.Bank.class, Shop.Audit.class, Shop.Checkout.class, Shop.Web.class})
class Shop {

    @Entity(name = "Purchase")
    public static class Purchase {
        @Id
        @GeneratedValue
        Long id;

        String customer;
    }

    interface Purchases extends JpaRepository<Purchase, Long> {
        List<Purchase> findByCustomer(String customer);

        @Query(
                nativeQuery = true,
                value = "select count(*) from pg_advisory_xact_lock_shared(4711) where 'top secret' <> ?1")
        long slowReport(String customer);

        @Query(nativeQuery = true, value = "select count(*) from pg_sleep(0.05)")
        long quickReport();
    }

    /** A remote service, which answers when the test lets it. */
    static class Bank {
        final AtomicInteger callers = new AtomicInteger();
        volatile CompletableFuture<Boolean> answer = new CompletableFuture<>();

        void charge() {
            callers.incrementAndGet();
            answer.join();
        }
    }

    static class Audit {
        private final Purchases purchases;

        Audit(Purchases purchases) {
            this.purchases = purchases;
        }

        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public void record() {
            purchases.save(new Purchase());
        }
    }

    static class Checkout {
        private final Purchases purchases;
        private final Bank bank;
        private final Audit audit;

        Checkout(Purchases purchases, Bank bank, Audit audit) {
            this.purchases = purchases;
            this.bank = bank;
            this.audit = audit;
        }

        @Transactional
        public void pay() {
            purchases.findByCustomer("Ada Lovelace");
            bank.charge();
        }

        @Transactional
        public void place() {
            bank.charge();
            audit.record();
        }
    }

    @RestController
    static class Web {
        /** So that the test can clean up. */
        final List<Connection> forgotten = new CopyOnWriteArrayList<>();

        private final Purchases purchases;
        private final Checkout checkout;
        private final Bank bank;
        private final DataSource dataSource;

        Web(Purchases purchases, Checkout checkout, Bank bank, DataSource dataSource) {
            this.purchases = purchases;
            this.checkout = checkout;
            this.bank = bank;
            this.dataSource = dataSource;
        }

        @GetMapping("/quick")
        long quick() {
            return purchases.quickReport();
        }

        @GetMapping("/report")
        long report() {
            return purchases.slowReport("Ada Lovelace");
        }

        /** Open-session-in-view keeps the connection after the query. */
        @GetMapping("/view")
        long view() {
            purchases.findByCustomer("Ada Lovelace");
            bank.charge();
            return purchases.count();
        }

        @GetMapping("/view-again")
        int viewAgain() {
            purchases.count();
            bank.charge();
            return purchases.findByCustomer("Ada Lovelace").size();
        }

        @GetMapping("/pay")
        void pay() {
            checkout.pay();
        }

        @GetMapping("/place")
        void place() {
            checkout.place();
        }

        @GetMapping("/export")
        void export() throws SQLException {
            forgotten.add(dataSource.getConnection());
        }

        @ExceptionHandler
        ResponseEntity<String> failed(Exception failure) {
            Throwable cause = failure;
            while (!(cause instanceof SQLException) && cause.getCause() != null) {
                cause = cause.getCause();
            }
            return ResponseEntity.internalServerError().body(cause.toString());
        }
    }
}
