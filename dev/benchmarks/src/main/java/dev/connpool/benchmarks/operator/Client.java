package dev.connpool.benchmarks.operator;

import java.util.Map;
import java.util.Optional;

/** A FastDFS client. It throws if a call fails, and gives an empty result or false if it says that there is no such file. */
interface Client {
    String THUMBNAIL_PREFIX = "_small";
    String EXTENSION = "jpg";

    String upload(byte[] content, Map<String, String> metadata) throws Exception;

    Optional<String> uploadThumbnail(String image, byte[] content) throws Exception;

    Optional<byte[]> download(String id) throws Exception;

    Optional<Map<String, String>> metadata(String id) throws Exception;

    boolean exists(String id) throws Exception;

    boolean delete(String id) throws Exception;
}
