package dev.connpool.project;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleDescriptor.Exports;
import java.lang.module.ModuleDescriptor.Requires.Modifier;
import java.lang.module.ModuleFinder;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What users get with each artifact. */
class PackagingTest {
    @Test
    void theBomListsEveryPublishedJar() {
        assertThat(Pom.of("pool-bom").values("dependencyManagement/dependencies/dependency/artifactId"))
                .containsExactlyInAnyOrderElementsOf(Pom.publishedJars());
    }

    @Test
    void theBomInheritsNoVersionOfAnotherLibrary() {
        assertThat(new Pom(Pom.ROOT).values(".//dependencyManagement")).isEmpty();
    }

    @Test
    void theStarterBringsOnlyActuatorAndTheFastDfsLibrary() {
        assertThat(broughtBy("pool-spring-boot-starter").distinct())
                .isSubsetOf(
                        "pool-spring-boot-autoconfigure",
                        "pool-core",
                        "pool-client",
                        "pool-fastdfs",
                        "pool-fastdfs-spring",
                        "fastdfs-client-java",
                        "spring-boot-starter-actuator")
                .contains("pool-fastdfs-spring", "fastdfs-client-java");
    }

    @Test
    void jdbcAndRedisBringTheAutoConfigurationButNoSpring() {
        assertThat(broughtBy("pool-jdbc")).containsOnly("pool-core", "pool-spring-boot-autoconfigure");
        assertThat(broughtBy("pool-redis"))
                .containsOnly("pool-core", "pool-client", "pool-spring-boot-autoconfigure", "jedis");
    }

    /** Follows the project's own modules, and stops at the first artifact from elsewhere. */
    private static Stream<String> broughtBy(String artifact) {
        if (!Pom.modules().contains(artifact)) {
            return Stream.empty();
        }
        String transitive = "dependencies/dependency[not(optional='true' or scope='test' or scope='provided')]";
        return Stream.of(new Pom(Pom.ROOT), Pom.of(artifact))
                .flatMap(pom -> pom.values(transitive + "/artifactId").stream())
                .flatMap(dependency -> Stream.concat(Stream.of(dependency), broughtBy(dependency)));
    }

    static Stream<String> namedModules() {
        return Stream.of("pool-core", "pool-client", "pool-fastdfs", "pool-ssdb", "pool-jdbc", "pool-redis");
    }

    @ParameterizedTest
    @MethodSource("namedModules")
    void aModuleExportsItsApiAndHidesItsInternals(String module) {
        Pom pom = Pom.of(module);
        ModuleDescriptor descriptor = ModuleFinder.of(pom.folder().resolve("target/classes"))
                .find(pom.values("properties/module.name").get(0))
                .orElseThrow()
                .descriptor();

        assertThat(descriptor.requires())
                .as("an application must compile without the optional modules")
                .noneMatch(requires -> requires.modifiers().containsAll(List.of(Modifier.STATIC, Modifier.TRANSITIVE)));
        assertThat(descriptor.exports())
                .filteredOn(export -> !export.isQualified())
                .extracting(Exports::source)
                .containsExactlyInAnyOrderElementsOf(descriptor.packages().stream()
                        .filter(name -> !name.matches(".*\\.(internal.*|autoconfigure)|dev.connpool.client"))
                        .toList());
    }
}
