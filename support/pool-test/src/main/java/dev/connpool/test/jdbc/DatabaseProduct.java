package dev.connpool.test.jdbc;

import static dev.connpool.test.jdbc.LocalDatabase.HOST;
import static dev.connpool.test.jdbc.LocalDatabase.USER;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** The servers that a {@link LocalDatabase} can run. Each is looked for on the PATH, and where Debian puts it. */
public enum DatabaseProduct {
    /** From Debian's {@code postgresql}. It refuses to run as root, so root runs it as the user {@code postgres}. */
    POSTGRESQL("postgres", "INT") {
        @Override
        List<String> install(Path folder, String password) throws IOException {
            Path passwordFile = Files.writeString(folder.resolve("password"), password);
            giveToServer(folder);
            giveToServer(passwordFile);
            return unprivileged(
                    server().toRealPath().resolveSibling("initdb").toString(),
                    "--pgdata=" + folder.resolve("data"),
                    "--username=" + USER,
                    "--pwfile=" + passwordFile,
                    "--auth=scram-sha-256",
                    "--encoding=UTF8",
                    "--no-locale",
                    "--no-sync");
        }

        @Override
        List<String> installReplica(Path folder, String password, int primaryPort) throws IOException {
            giveToServer(folder);
            return unprivileged(
                    server().toRealPath().resolveSibling("pg_basebackup").toString(),
                    "--pgdata=" + folder.resolve("data"),
                    "--dbname=host=%s port=%d user=%s password=%s".formatted(HOST, primaryPort, USER, password),
                    "--write-recovery-conf",
                    "--checkpoint=fast",
                    "--no-sync");
        }

        @Override
        List<String> promotion() {
            return List.of("select pg_promote()");
        }

        private void giveToServer(Path path) throws IOException {
            if (IS_ROOT) {
                Files.setOwner(
                        path,
                        path.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("postgres"));
            }
        }

        @Override
        List<String> serve(Path folder, int port, Role role) throws IOException {
            return unprivileged(
                    server().toString(),
                    "-D" + folder.resolve("data"),
                    "--listen_addresses=" + HOST,
                    "--port=" + port,
                    "--unix_socket_directories=",
                    "--dynamic_shared_memory_type=mmap", // In its folder, so that a kill leaves none behind.
                    "--fsync=off");
        }

        @Override
        String url(String address) {
            return "jdbc:postgresql://" + address + "/postgres";
        }

        private List<String> unprivileged(String... command) {
            Stream<String> prefix = IS_ROOT
                    ? Stream.of("setpriv", "--reuid=postgres", "--regid=postgres", "--init-groups")
                    : Stream.empty();
            return Stream.concat(prefix, Stream.of(command)).toList();
        }
    },

    /** From Debian's {@code mariadb-server}. */
    MARIADB("mariadbd", "TERM") {
        @Override
        List<String> install(Path folder, String password) throws IOException {
            Files.writeString(folder.resolve("init.sql"), """
                    create database if not exists tests;
                    create user if not exists '%1$s'@'%2$s' identified by '%3$s';
                    grant all on *.* to '%1$s'@'%2$s' with grant option;
                    """.formatted(USER, HOST, password));
            return command(find("mariadb-install-db").orElseThrow(), folder, "--skip-test-db");
        }

        /** It starts empty, and replays the primary's whole log. */
        @Override
        List<String> installReplica(Path folder, String password, int primaryPort) throws IOException {
            return install(folder, password);
        }

        @Override
        List<String> following(String password, int primaryPort) {
            return List.of(
                    "change master to master_host='%s', master_port=%d, master_user='%s', master_password='%s'"
                            .formatted(HOST, primaryPort, USER, password),
                    // Only this position is committed with the data, so only with it does a killed replica resume.
                    "change master to master_use_gtid=slave_pos",
                    "start slave");
        }

        @Override
        List<String> promotion() {
            return List.of("stop slave", "reset slave all", "set global read_only = off");
        }

        @Override
        List<String> serve(Path folder, int port, Role role) throws IOException {
            return command(
                    server(),
                    folder,
                    role == Role.PRIMARY ? "--log-bin=binlog" : "--skip-log-bin",
                    "--read-only=" + (role == Role.REPLICA ? "ON" : "OFF"),
                    "--server-id=" + port,
                    "--bind-address=" + HOST,
                    "--port=" + port,
                    "--socket=" + folder.resolve("socket"),
                    "--init-file=" + folder.resolve("init.sql"));
        }

        @Override
        String url(String address) {
            return "jdbc:mariadb://" + address + "/tests";
        }

        private List<String> command(Path program, Path folder, String... more) {
            return Stream.of(
                            Stream.of(
                                    program.toString(),
                                    "--no-defaults",
                                    "--datadir=" + folder.resolve("data"),
                                    // At its start a server deletes the temporary tables that it finds there.
                                    "--tmpdir=" + folder,
                                    "--skip-name-resolve",
                                    "--innodb-log-file-size=8M",
                                    // Commits survive a kill of the process, with no wait for the disk.
                                    "--innodb-flush-log-at-trx-commit=2"),
                            IS_ROOT ? Stream.of("--user=root") : Stream.<String>empty(),
                            Stream.of(more))
                    .flatMap(part -> part)
                    .toList();
        }
    };

    enum Role {
        ALONE,
        PRIMARY,
        REPLICA
    }

    private static final boolean IS_ROOT = "root".equals(System.getProperty("user.name"));

    /** The signal on which the server ends its sessions and shuts down cleanly. */
    final String stopSignal;

    private final String program;

    DatabaseProduct(String program, String stopSignal) {
        this.program = program;
        this.stopSignal = stopSignal;
    }

    /** Whether the server is on this machine. */
    public boolean isInstalled() {
        return find(program).isPresent();
    }

    /** Prepares the folder, and gives the command that creates the data in it. */
    abstract List<String> install(Path folder, String password) throws IOException;

    abstract List<String> installReplica(Path folder, String password, int primaryPort) throws IOException;

    /** The statements that make a new replica follow its primary. */
    List<String> following(String password, int primaryPort) {
        return List.of();
    }

    /** The statements that make a replica take writes. */
    abstract List<String> promotion();

    abstract List<String> serve(Path folder, int port, Role role) throws IOException;

    abstract String url(String address);

    Path server() throws IOException {
        return find(program).orElseThrow(() -> new IOException(program + " is not installed"));
    }

    private static Optional<Path> find(String program) {
        String path = Objects.requireNonNullElse(System.getenv("PATH"), "") + File.pathSeparator + "/usr/sbin";
        File[] versions = Objects.requireNonNullElse(new File("/usr/lib/postgresql").listFiles(), new File[0]);
        return Stream.concat(
                        Stream.of(path.split(File.pathSeparator, -1)).map(Path::of),
                        Stream.of(versions)
                                .sorted(Comparator.reverseOrder())
                                .map(version -> version.toPath().resolve("bin")))
                .map(directory -> directory.resolve(program))
                .filter(Files::isExecutable)
                .findFirst();
    }
}
