package dev.connpool.ssdb.internal;

import dev.connpool.client.ClientOptions;
import dev.connpool.core.ServerAddress;
import java.util.List;

/** What a client is built from. */
public record SsdbOptions(
        ClientOptions client,
        List<ServerAddress> masters,
        List<ServerAddress> replicas,
        String password,
        boolean autoPipelining,
        long maxReply) {

    /** Leaves the password out. */
    @Override
    public String toString() {
        return "masters " + masters + ", replicas " + replicas;
    }
}
