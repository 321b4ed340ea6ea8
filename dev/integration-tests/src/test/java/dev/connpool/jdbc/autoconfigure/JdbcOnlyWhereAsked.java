package dev.connpool.jdbc.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfigurationImportFilter;
import org.springframework.boot.autoconfigure.AutoConfigurationMetadata;
import org.springframework.context.EnvironmentAware;
import org.springframework.core.env.Environment;

/** H2 is on the class path of every test here. This keeps a data source out of those that are about something else. */
class JdbcOnlyWhereAsked implements AutoConfigurationImportFilter, EnvironmentAware {
    static final String KEY = "test.jdbc";

    private boolean asked;

    @Override
    public void setEnvironment(Environment environment) {
        asked = environment.containsProperty(KEY);
    }

    @Override
    public boolean[] match(String[] classes, AutoConfigurationMetadata metadata) {
        boolean[] wanted = new boolean[classes.length];
        for (int i = 0; i < classes.length; i++) {
            wanted[i] = asked || classes[i] == null || !classes[i].contains(".jdbc.");
        }
        return wanted;
    }
}
