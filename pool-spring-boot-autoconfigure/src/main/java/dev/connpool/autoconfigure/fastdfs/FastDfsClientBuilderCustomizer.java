package dev.connpool.autoconfigure.fastdfs;

import dev.connpool.fastdfs.FastDfsClientBuilder;

/** A bean that changes the auto-configured FastDFS client. Such beans run in their order, after the properties. */
@FunctionalInterface
public interface FastDfsClientBuilderCustomizer {

    /** Changes the builder, just before it builds the client. */
    void customize(FastDfsClientBuilder builder);
}
