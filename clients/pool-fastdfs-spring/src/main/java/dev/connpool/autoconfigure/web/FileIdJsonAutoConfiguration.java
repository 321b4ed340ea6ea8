package dev.connpool.autoconfigure.web;

import dev.connpool.fastdfs.FileId;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/**
 * Has Jackson write a {@link FileId} as its text. Reading needs nothing, since Jackson finds {@link FileId#valueOf}.
 * The two Jacksons have classes of the same names, hence the qualified ones.
 */
@AutoConfiguration
public final class FileIdJsonAutoConfiguration {

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "com.fasterxml.jackson.databind.Module")
    static final class Jackson2 {
        @Bean
        com.fasterxml.jackson.databind.Module fileIdJackson2Module() {
            return new com.fasterxml.jackson.databind.module.SimpleModule(FileId.class.getName())
                    .addSerializer(FileId.class, com.fasterxml.jackson.databind.ser.std.ToStringSerializer.instance);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "tools.jackson.databind.JacksonModule")
    static final class Jackson3 {
        @Bean
        tools.jackson.databind.JacksonModule fileIdJackson3Module() {
            return new tools.jackson.databind.module.SimpleModule(FileId.class.getName())
                    .addSerializer(FileId.class, tools.jackson.databind.ser.std.ToStringSerializer.instance);
        }
    }
}
