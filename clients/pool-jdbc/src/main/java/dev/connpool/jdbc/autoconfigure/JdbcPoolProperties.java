package dev.connpool.jdbc.autoconfigure;

import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.boot.context.properties.ConfigurationProperties;

/** Settings of the main data source, whose URL and login are Boot's {@code spring.datasource.*}, and of further ones. */
@ConfigurationProperties(JdbcPoolProperties.PREFIX)
public class JdbcPoolProperties extends JdbcSettings {

    static final String PREFIX = "pool.jdbc";

    /** Further data sources by name. Each takes url, username, password, driver-class-name and the keys above. Empty by default. */
    private final Map<String, JdbcSourceProperties> sources = new LinkedHashMap<>();

    public Map<String, JdbcSourceProperties> getSources() {
        return sources;
    }
}
