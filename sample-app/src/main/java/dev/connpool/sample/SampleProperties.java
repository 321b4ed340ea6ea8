package dev.connpool.sample;

import java.io.File;
import java.time.Duration;
import java.util.List;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The sample's own settings.
 *
 * @param data the folder of the list of files, and of the embedded server's files
 * @param hosts host names, besides localhost and IP addresses, under which a browser may make changes
 * @param loadDuration how long a load run lasts
 */
@ConfigurationProperties("sample")
record SampleProperties(
        @DefaultValue("data") File data,
        @DefaultValue List<String> hosts,
        @DefaultValue("8s") Duration loadDuration) {}
