package dev.connpool.recipes;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Gives each test a Redis of its own. Without one on the PATH the test is skipped, but fails in CI. */
abstract class WithRedis {
    LocalRedis redis;

    @BeforeEach
    void startRedis() throws IOException {
        boolean installed = Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
                .anyMatch(folder -> Files.isExecutable(Path.of(folder, "redis-server")));
        assumeTrue(installed || "true".equals(System.getenv("CI")), "redis-server is not on the PATH");
        redis = new LocalRedis();
    }

    @AfterEach
    void stopRedis() {
        if (redis != null) {
            redis.close();
        }
    }
}
