package dev.connpool.autoconfigure.ssdb;

import dev.connpool.ssdb.SsdbClient;

/** A bean that changes the auto-configured SSDB client. Such beans run in their order, after the properties. */
@FunctionalInterface
public interface SsdbClientBuilderCustomizer {

    /** Changes the builder, just before it builds the client. */
    void customize(SsdbClient.Builder builder);
}
