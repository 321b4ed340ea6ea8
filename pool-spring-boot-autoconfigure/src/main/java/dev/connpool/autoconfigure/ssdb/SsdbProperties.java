package dev.connpool.autoconfigure.ssdb;

import dev.connpool.autoconfigure.MistakenNames;
import dev.connpool.autoconfigure.SocketClientProperties;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;

/** Settings of the SSDB client and its pool. */
@ConfigurationProperties(SsdbProperties.PREFIX)
public class SsdbProperties extends SocketClientProperties {

    static final String PREFIX = "pool.ssdb";

    /** Server as host or host:port. The port defaults to 8888. By default there is no SSDB client. */
    private @Nullable String address;

    /** Password sent on each new connection: the server's auth setting. By default none is sent. */
    private @Nullable String password;

    public @Nullable String getAddress() {
        return address;
    }

    @MistakenNames(PREFIX + ".host")
    public void setAddress(@Nullable String address) {
        this.address = address;
    }

    public @Nullable String getPassword() {
        return password;
    }

    @MistakenNames(PREFIX + ".auth")
    public void setPassword(@Nullable String password) {
        this.password = password;
    }
}
