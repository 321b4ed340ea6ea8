package dev.connpool.jdbc.autoconfigure;

import static dev.connpool.jdbc.autoconfigure.Applications.query;
import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.autoconfigure.Pools;
import dev.connpool.jdbc.PoolDataSource;
import dev.connpool.jdbc.autoconfigure.NamedSourcesTest.Injected;
import dev.connpool.jdbc.autoconfigure.NamedSourcesTest.Orders;
import dev.connpool.jdbc.autoconfigure.NamedSourcesTest.Reports;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.aot.AotDetector;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringApplicationAotProcessor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Import;

/** Runs Boot's AOT processing as its build plugins do, and then the application from the code that it generated. */
public class AheadOfTimeTest {
    private static final String CLASS_PATH = System.getProperty("java.class.path");

    @TempDir
    Path folder;

    @EnableAutoConfiguration
    @Import({Reports.class, Orders.class, Injected.class})
    static class Shop {}

    /** The application. Boot finds generated code only for a main class that is not nested. */
    public static void main(String[] args) {
        try (var context = SpringApplication.run(Shop.class, args)) {
            assertThat(AotDetector.useGeneratedArtifacts()).isTrue();
            assertThat(context.getBean(Pools.class).all()).containsOnlyKeys("jdbc", "reports");
            System.out.printf(
                    "read %s %s %s %d%n",
                    context.getBean(Orders.class).database(),
                    query(context.getBean(Injected.class).reports(), "select database()"),
                    context.getBean(Reports.class).database(),
                    context.getBean(PoolDataSource.class).settings().maxActive());
        }
    }

    @Test
    void theBeansAreFixedAtBuildTimeAndTheirValuesReadAtRunTime() throws Exception {
        String sources = folder.resolve("sources").toString();
        String classes = folder.resolve("classes").toString();
        String resources = folder.resolve("resources").toString();
        String shop = AheadOfTimeTest.class.getName();
        java(
                CLASS_PATH,
                SpringApplicationAotProcessor.class.getName(),
                shop,
                sources,
                resources,
                classes,
                "example",
                "shop",
                "--pool.jdbc.sources.reports.url=jdbc:h2:mem:build");

        String classPath = String.join(File.pathSeparator, classes, resources, CLASS_PATH);
        List<String> javac = new ArrayList<>(List.of("-proc:none", "-nowarn", "-cp", classPath, "-d", classes));
        try (Stream<Path> files = Files.walk(Path.of(sources))) {
            files.filter(Files::isRegularFile).forEach(file -> javac.add(file.toString()));
        }
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, javac.toArray(String[]::new)))
                .isZero();

        assertThat(java(
                        classPath,
                        "-Dspring.aot.enabled=true",
                        shop,
                        "--spring.datasource.url=jdbc:h2:mem:shop",
                        "--spring.datasource.hikari.maximum-pool-size=3",
                        "--pool.jdbc.sources.reports.url=jdbc:h2:mem:warehouse",
                        "--pool.jdbc.sources.reports.replicas=jdbc:h2:mem:copy"))
                .contains("read SHOPFALSE WAREHOUSE COPY 3");
    }

    private String java(String classPath, String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-D" + JdbcOnlyWhereAsked.KEY + "=true",
                "-Dspring.main.web-application-type=none",
                "-cp",
                classPath));
        command.addAll(List.of(arguments));
        Path log = folder.resolve("log");
        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        int status = process.waitFor();
        assertThat(status).as(Files.readString(log)).isZero();
        return Files.readString(log);
    }
}
