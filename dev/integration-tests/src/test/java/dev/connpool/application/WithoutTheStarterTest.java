package dev.connpool.application;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.autoconfigure.Pools;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Configuration;

/** The other tests have every module on their class path. This one runs a web application that has added only pool-jdbc. */
class WithoutTheStarterTest {
    private static final List<String> LEFT_OUT =
            List.of("pool-client", "pool-fastdfs", "pool-fastdfs-spring", "pool-ssdb", "pool-redis");

    @Test
    void itGetsItsPoolAndNothingThatTouchesHttp() throws IOException {
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry ->
                        LEFT_OUT.stream().noneMatch(Path.of(entry).getParent().getParent()::endsWith))
                .collect(joining(File.pathSeparator));
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        classPath,
                        Application.class.getName(),
                        "--test.jdbc=true",
                        "--spring.datasource.url=jdbc:h2:mem:shop",
                        "--server.address=127.0.0.1",
                        "--server.port=0")
                .redirectErrorStream(true)
                .start();

        assertThat(process.getInputStream().readAllBytes()).asString(UTF_8).contains("pools: [jdbc]", "web beans: []");
    }

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    static class Application {
        public static void main(String[] arguments) {
            try (var context = SpringApplication.run(Application.class, arguments)) {
                System.out.println(
                        "pools: " + context.getBean(Pools.class).all().keySet());
                System.out.println("web beans: "
                        + Stream.of(context.getBeanDefinitionNames())
                                .filter(name ->
                                        name.matches("(?i).*(pool|fastdfs).*(interceptor|resolver|filter|writer)"))
                                .toList());
            }
        }
    }
}
