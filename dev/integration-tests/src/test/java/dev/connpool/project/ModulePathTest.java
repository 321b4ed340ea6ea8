package dev.connpool.project;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compiles and runs an application that has nothing but the core on its module path. */
class ModulePathTest {
    private static final String MAIN = """
            package app;

            import dev.connpool.core.*;
            import java.util.function.Supplier;

            public class Main {
                public interface Greeter extends AutoCloseable {
                    String greet();

                    default void close() {}
                }

                public static void main(String[] arguments) {
                    ConnectionFactory<Greeter> factory = () -> () -> "hello";
                    try (var pool = ConnectionPool.create("greeters", factory, PoolSettings.builder().build())) {
                        print(PooledClient.of(Greeter.class, pool)::greet);
                        print(() -> {
                            try (Greeter greeter = ClosingProxy.of(Greeter.class, pool.acquire())) {
                                return greeter.greet();
                            }
                        });
                    }
                }

                static void print(Supplier<String> call) {
                    try {
                        System.out.println(call.get());
                    } catch (IllegalStateException e) {
                        System.out.println(e.getMessage());
                    }
                }
            }
            """;

    @TempDir
    Path folder;

    @Test
    void bothProxiesSayHowToOpenAHiddenInterfaceAndThenWork() throws IOException {
        String advice = "opens app to dev.connpool.core;";
        assertThat(run("").lines()).hasSize(2).allMatch(line -> line.contains(advice));
        assertThat(run(advice).lines()).containsExactly("hello", "hello");
    }

    private String run(String directive) throws IOException {
        String core = Pom.ROOT.resolve("pool-core/target/classes").toString();
        String classes = folder.resolve("classes").toString();
        Path main = Files.writeString(folder.resolve("Main.java"), MAIN);
        Path module = Files.writeString(
                folder.resolve("module-info.java"), "module app { requires dev.connpool.core; " + directive + " }");
        assertThat(ToolProvider.getSystemJavaCompiler()
                        .run(
                                null,
                                null,
                                null,
                                "-proc:none",
                                "-p",
                                core,
                                "-d",
                                classes,
                                module.toString(),
                                main.toString()))
                .isZero();

        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process process = new ProcessBuilder(java, "-p", core + File.pathSeparator + classes, "-m", "app/app.Main")
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        return new String(process.getInputStream().readAllBytes(), UTF_8);
    }
}
