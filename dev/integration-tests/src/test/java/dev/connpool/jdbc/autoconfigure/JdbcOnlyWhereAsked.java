package dev.connpool.jdbc.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfigurationImportFilter;
import org.springframework.boot.autoconfigure.AutoConfigurationMetadata;
import org.springframework.context.EnvironmentAware;
import org.springframework.core.env.Environment;

/** H2 and Hibernate are on the class path of every test here. This keeps them out of those that are about something else. */
class JdbcOnlyWhereAsked implements AutoConfigurationImportFilter, EnvironmentAware {
    static final String KEY = "test.jdbc";

    private boolean jdbc;
    private boolean jpa;

    @Override
    public void setEnvironment(Environment environment) {
        jdbc = environment.containsProperty(KEY);
        jpa = environment.containsProperty("test.jpa");
    }

    @Override
    public boolean[] match(String[] classes, AutoConfigurationMetadata metadata) {
        boolean[] wanted = new boolean[classes.length];
        for (int i = 0; i < classes.length; i++) {
            String name = String.valueOf(classes[i]);
            wanted[i] = (jdbc || !name.contains(".jdbc.")) && (jpa || !name.contains("Jpa"));
        }
        return wanted;
    }
}
