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
            if (IS_ROOT) {
                for (Path path : List.of(folder, passwordFile)) {
                    Files.setOwner(
                            path,
                            path.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("postgres"));
                }
            }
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
        List<String> serve(Path folder, int port) throws IOException {
            return unprivileged(
                    server().toString(),
                    "-D" + folder.resolve("data"),
                    "--listen_addresses=" + HOST,
                    "--port=" + port,
                    "--unix_socket_directories=",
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

        @Override
        List<String> serve(Path folder, int port) throws IOException {
            return command(
                    server(),
                    folder,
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
                                    "--skip-name-resolve",
                                    "--innodb-log-file-size=8M",
                                    "--innodb-flush-log-at-trx-commit=0"),
                            IS_ROOT ? Stream.of("--user=root") : Stream.<String>empty(),
                            Stream.of(more))
                    .flatMap(part -> part)
                    .toList();
        }
    };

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

    abstract List<String> serve(Path folder, int port) throws IOException;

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
