package dev.connpool.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.connpool.test.FaultProxy;
import dev.connpool.test.jdbc.LocalDatabase;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLInvalidAuthorizationSpecException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** A server that falls silent, is demoted, or refuses the login. */
@ParameterizedClass
@EnumSource(Driver.class)
class RecoveryTest extends DatabaseFixture {
    private final String account = isPostgres ? "clerk" : "clerk@'127.0.0.1'";
    private final AtomicReference<String> password = new AtomicReference<>("old");

    RecoveryTest(Driver driver) throws IOException {
        super(driver);
    }

    @BeforeEach
    void createAccount() throws SQLException {
        admin(
                "drop table if exists ledger",
                "create table ledger (id int)",
                "drop user if exists " + account,
                "create user " + account,
                "grant all on ledger to " + account);
        changePassword("old");
    }

    private void changePassword(String to) throws SQLException {
        admin("alter user " + account + (isPostgres ? " password '" : " identified by '") + to + "'");
    }

    private PoolDataSourceBuilder asClerk(int connections) {
        return PoolDataSource.builder()
                .url(url())
                .credentials(() -> new Credentials("clerk", password.get()))
                .pool(oneConnection().maxActive(connections).build());
    }

    /** Borrows that many connections at once. */
    private List<String> sessions(PoolDataSource pool, int count) throws SQLException {
        List<String> sessions = new ArrayList<>();
        try (Connection connection = pool.getConnection()) {
            sessions.add(query(connection, sessionQuery()));
            if (count > 1) {
                sessions.addAll(sessions(pool, count - 1));
            }
        }
        return sessions;
    }

    @Test
    void aBlackHoleDuringTheResetDoesNotHoldTheBorrower() throws Exception {
        try (FaultProxy network = FaultProxy.to(LocalDatabase.HOST, database.port())) {
            PoolDataSource pool = start(builder()
                    .url(driver.url(database.url(network.port())))
                    .pool(oneConnection().openTimeout(Duration.ofSeconds(1)).build()));
            Connection connection = pool.getConnection();
            assertThat(connection.getNetworkTimeout())
                    .as("the borrower's own calls have no timeout")
                    .isZero();
            connection.setAutoCommit(false);
            execute(connection, "insert into ledger values (1)");
            network.blackHole();

            Callable<Void> close = () -> {
                connection.close();
                return null;
            };
            ExecutorService thread = Executors.newSingleThreadExecutor();
            thread.submit(close).get(20, TimeUnit.SECONDS);
            thread.shutdown();

            network.heal();
            assertThat(query(pool, "select count(*) from ledger")).isEqualTo("0");
        }
    }

    @Test
    void aLoginToASilentServerGivesItsSocketUp() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 10, InetAddress.getLoopbackAddress())) {
            start(builder()
                    .url(driver.url(database.url(silent.getLocalPort())) + (isPostgres ? "?sslmode=disable" : ""))
                    .pool(oneConnection().openTimeout(Duration.ofSeconds(1)).build()));
            try (Socket login = silent.accept()) {
                login.setSoTimeout(20_000);
                assertThatCode(() -> readToTheEnd(login)).doesNotThrowAnyException();
            }
        }
    }

    private static void readToTheEnd(Socket socket) throws IOException {
        try {
            socket.getInputStream().readAllBytes();
        } catch (SocketException reset) {
            // An end too. A timeout is no SocketException.
        }
    }

    @Test
    void aTimeoutOfTheUsersOwnIsKept() throws SQLException {
        try (Connection connection =
                start(builder().url(url() + "?socketTimeout=700")).getConnection()) {
            assertThat(connection.getNetworkTimeout()).isEqualTo(isPostgres ? 700_000 : 700);
        }
    }

    @Test
    void aWriteThatADemotedPrimaryRefusesReplacesAllConnections() throws SQLException {
        String readOnly =
                isPostgres ? "alter role clerk set default_transaction_read_only = " : "set global read_only = ";
        admin(readOnly + "on");
        try {
            PoolDataSource pool = start(asClerk(3));
            List<String> old = sessions(pool, 3);
            try (Connection busy = pool.getConnection()) {
                assertThatExceptionOfType(SQLException.class)
                        .isThrownBy(() -> borrowAndRun(pool, "insert into ledger values (1)"));
                assertThat(query(busy, "select 1")).isEqualTo("1");
            }
            assertThat(sessions(pool, 3)).doesNotContainAnyElementsOf(old);
        } finally {
            admin(readOnly + "off");
        }
    }

    @Test
    void aWriteInATransactionThatWasMeantToBeReadOnlyReplacesNone() throws SQLException {
        PoolDataSource pool = start(asClerk(1));
        for (boolean bySql : List.of(true, false)) {
            try (Connection connection = pool.getConnection()) {
                connection.setReadOnly(!bySql);
                connection.setAutoCommit(false);
                execute(connection, bySql ? "set transaction read only" : "select 1");
                assertThatExceptionOfType(SQLException.class)
                        .isThrownBy(() -> execute(connection, "insert into ledger values (1)"));
            }
        }
        borrowAndRun(pool, "insert into ledger values (1)");
        assertThat(pool.stats().opened()).isOne();
    }

    @Test
    void changedCredentialsAreTriedAtOnce() throws SQLException {
        changePassword("new");
        PoolDataSource pool = start(asClerk(1));
        assertThatExceptionOfType(SQLInvalidAuthorizationSpecException.class).isThrownBy(pool::getConnection);
        password.set("new");
        assertThat(query(pool, "select 1")).isEqualTo("1");
    }

    @Test
    void aLoginThatIsMendedOnTheServerIsTriedAgainSoon() throws SQLException {
        changePassword("new");
        PoolDataSource pool = start(asClerk(1)); // Its keepalive is an hour.
        assertThatExceptionOfType(SQLInvalidAuthorizationSpecException.class).isThrownBy(pool::getConnection);
        changePassword("old");
        soon().ignoreExceptions().until(() -> query(pool, "select 1").equals("1"));
    }

    @Test
    void aPasswordThatChangesUnderManyBorrowersBringsNoBurstOfLogins() throws Exception {
        int borrowers = 16;
        PoolDataSource pool = start(asClerk(borrowers));
        ExecutorService threads = Executors.newFixedThreadPool(borrowers);
        admin(isPostgres ? "select 1" : "set global max_password_errors = 5");
        try {
            CyclicBarrier together = new CyclicBarrier(
                    borrowers,
                    () -> assertThatCode(() -> {
                                changePassword("new");
                                admin(
                                        isPostgres
                                                ? "select pg_terminate_backend(pid) from pg_stat_activity where usename = 'clerk'"
                                                : "kill user clerk");
                            })
                            .doesNotThrowAnyException());
            Callable<SQLException> borrower = () -> {
                try (Connection connection = pool.getConnection()) {
                    together.await();
                    assertThatExceptionOfType(SQLException.class).isThrownBy(() -> query(connection, sleepQuery()));
                }
                return catchThrowableOfType(SQLException.class, pool::getConnection);
            };
            for (Future<SQLException> refusal : threads.invokeAll(Collections.nCopies(borrowers, borrower))) {
                assertThat(refusal.get().getSQLState())
                        .as("refused, and not blocked")
                        .startsWith("28");
            }
            password.set("new");
            assertThat(sessions(pool, borrowers)).hasSize(borrowers);
        } finally {
            threads.shutdownNow();
            admin(isPostgres ? "select 1" : "set global max_password_errors = default");
        }
    }
}
