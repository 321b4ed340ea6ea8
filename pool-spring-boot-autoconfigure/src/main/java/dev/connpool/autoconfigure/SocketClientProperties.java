package dev.connpool.autoconfigure;

import java.time.Duration;

/** The settings of a client that opens its own sockets. */
public abstract class SocketClientProperties extends ClientProperties {

    /** Longest wait for a connection to a server. */
    private Duration connectTimeout = Duration.ofSeconds(2);

    /** Longest time that a read or a write may make no progress. */
    private Duration networkTimeout = Duration.ofSeconds(30);

    public Duration getConnectTimeout() {
        return connectTimeout;
    }

    public void setConnectTimeout(Duration connectTimeout) {
        this.connectTimeout = connectTimeout;
    }

    public Duration getNetworkTimeout() {
        return networkTimeout;
    }

    public void setNetworkTimeout(Duration networkTimeout) {
        this.networkTimeout = networkTimeout;
    }
}
