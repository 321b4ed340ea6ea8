package dev.connpool.test.spring;

import dev.connpool.test.EmbeddedFastDfs;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.test.context.ContextCustomizerFactories;

/**
 * Gives a {@code @SpringBootTest}, or a slice such as {@code @WebMvcTest}, an {@link EmbeddedFastDfs} on a temporary
 * folder and the client for it. It overrides
 * {@code pool.fastdfs.trackers} wherever that is set, can be injected, and lives as long as the
 * test's application context.
 */
@Documented
@Inherited
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@ContextCustomizerFactories(EmbeddedFastDfsCustomizerFactory.class)
@ImportAutoConfiguration
public @interface WithEmbeddedFastDfs {}
