package dev.connpool.jdbc.autoconfigure;

import static dev.connpool.jdbc.autoconfigure.Applications.ON_BOOT_3;
import static dev.connpool.jdbc.autoconfigure.Applications.query;
import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.jdbc.PoolDataSource;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportSelector;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.util.ClassUtils;

/** Boot's test database and test slices. Boot 4 moved their annotations, so this imports what those do, by name. */
@SpringBootTest(classes = Applications.Application.class, properties = JdbcOnlyWhereAsked.KEY + "=true")
@Import(TestDatabaseTest.TestDatabase.class)
@DirtiesContext
class TestDatabaseTest {
    private static final String TESTS =
            "org.springframework.boot." + (ON_BOOT_3 ? "test.autoconfigure.jdbc." : "jdbc.test.autoconfigure.");

    static class TestDatabase implements ImportSelector {
        @Override
        public String[] selectImports(AnnotationMetadata importer) {
            return new String[] {TESTS + "TestDatabaseAutoConfiguration"};
        }
    }

    @DynamicPropertySource
    static void container(DynamicPropertyRegistry properties) {
        properties.add("spring.datasource.url", () -> "jdbc:h2:mem:container");
    }

    private static ApplicationContextRunner slice(String... properties) {
        Class<?>[] imported = ImportCandidates.load(
                        ClassUtils.resolveClassName(TESTS + "AutoConfigureTestDatabase", null), null)
                .getCandidates()
                .stream()
                .map(name -> name.replace("optional:", ""))
                .filter(name -> ClassUtils.isPresent(name, null))
                .map(name -> ClassUtils.resolveClassName(name, null))
                .toArray(Class<?>[]::new);
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(imported))
                .withPropertyValues("spring.datasource.url=jdbc:h2:mem:production")
                .withPropertyValues(properties);
    }

    @Test
    void aDynamicUrlIsKept(@Autowired DataSource source) {
        assertThat(source).isInstanceOf(PoolDataSource.class);
        assertThat(query(source, "select database()")).isEqualTo("CONTAINER");
    }

    @Test
    void aSliceOnTheRealDatabaseUsesOurPool() {
        slice("spring.test.database.replace=NONE", "pool.jdbc.init-sql=set @who = 'ours'")
                .run(context -> assertThat(query(context.getBean(PoolDataSource.class), "select @who"))
                        .isEqualTo("ours"));
    }

    @Test
    void theRealDatabaseIsReplacedEvenWithReplicasAndNamedSources() {
        slice("pool.jdbc.replicas=jdbc:h2:mem:replica", "pool.jdbc.sources.reports.url=jdbc:h2:mem:reports")
                .run(context -> assertThat(context.getBean(DataSource.class)).isInstanceOf(EmbeddedDatabase.class));
        slice("spring.test.database.replace=AUTO_CONFIGURED")
                .run(context -> assertThat(context.getBean(DataSource.class)).isInstanceOf(EmbeddedDatabase.class));
    }
}
