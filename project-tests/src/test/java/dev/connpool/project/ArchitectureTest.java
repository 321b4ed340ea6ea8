package dev.connpool.project;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses MAIN = new ClassFileImporter()
            .importPaths(Stream.of(
                            "pool-core",
                            "pool-client",
                            "pool-fastdfs",
                            "pool-ssdb",
                            "pool-jdbc",
                            "pool-redis",
                            "pool-test",
                            "pool-spring-boot-autoconfigure",
                            "sample-app")
                    .map(module -> Path.of("..", module, "target", "classes"))
                    .toList());

    @Test
    void dependenciesPointDownToTheCore() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .layer("core")
                .definedBy("dev.connpool.core..")
                .layer("client")
                .definedBy("dev.connpool.client..")
                .layer("fastdfs")
                .definedBy("dev.connpool.fastdfs..")
                .layer("ssdb")
                .definedBy("dev.connpool.ssdb..")
                .layer("jdbc")
                .definedBy("dev.connpool.jdbc..")
                .layer("redis")
                .definedBy("dev.connpool.redis..")
                .layer("test")
                .definedBy("dev.connpool.test..")
                .layer("autoconfigure")
                .definedBy("dev.connpool.autoconfigure..")
                .layer("sample")
                .definedBy("dev.connpool.sample..")
                .whereLayer("core")
                .mayNotAccessAnyLayer()
                .whereLayer("test")
                .mayNotAccessAnyLayer()
                .whereLayer("client")
                .mayOnlyAccessLayers("core")
                .whereLayer("fastdfs")
                .mayOnlyAccessLayers("core", "client")
                .whereLayer("ssdb")
                .mayOnlyAccessLayers("core", "client")
                .whereLayer("jdbc")
                .mayOnlyAccessLayers("core")
                .whereLayer("redis")
                .mayOnlyAccessLayers("core")
                .whereLayer("autoconfigure")
                .mayOnlyAccessLayers("core", "fastdfs", "ssdb", "jdbc", "redis")
                .check(MAIN);
    }

    @Test
    void theCoreTheSsdbClientAndTheEmbeddedServersNeedOnlyTheJdk() {
        classes()
                .that()
                .resideInAnyPackage(
                        "dev.connpool.core..", "dev.connpool.client..", "dev.connpool.ssdb..", "dev.connpool.test")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage("dev.connpool..", "java..", "org.jspecify..")
                .check(MAIN);
    }

    @Test
    void theFastDfsClientNeedsNoFramework() {
        noClasses()
                .that()
                .resideInAPackage("dev.connpool.fastdfs..")
                .and()
                .resideOutsideOfPackage("dev.connpool.fastdfs.spring")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.springframework..", "io.micrometer..")
                .check(MAIN);
    }

    @Test
    void theDecoratorsUseOnlyThePublicApi() {
        noClasses()
                .that()
                .haveNameMatching(".*\\.(ClosingProxy|ProxyHandler|ThreadBoundPool)(\\$.*)?")
                .should()
                .dependOnClassesThat()
                .haveNameMatching("dev\\.connpool\\.core\\.(Slot|Engine|Stock|Dispatcher).*")
                .check(MAIN);
    }
}
