package dev.connpool.jdbc.autoconfigure;

import org.jspecify.annotations.Nullable;

/** The settings under {@code pool.jdbc.sources.<name>}. */
public class JdbcSourceProperties extends JdbcSettings {
    private @Nullable String url;
    private @Nullable String username;
    private @Nullable String password;
    private @Nullable String driverClassName;

    public @Nullable String getUrl() {
        return url;
    }

    public void setUrl(@Nullable String url) {
        this.url = url;
    }

    public @Nullable String getUsername() {
        return username;
    }

    public void setUsername(@Nullable String username) {
        this.username = username;
    }

    public @Nullable String getPassword() {
        return password;
    }

    public void setPassword(@Nullable String password) {
        this.password = password;
    }

    public @Nullable String getDriverClassName() {
        return driverClassName;
    }

    public void setDriverClassName(@Nullable String driverClassName) {
        this.driverClassName = driverClassName;
    }
}
