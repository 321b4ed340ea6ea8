package dev.connpool.sample;

/**
 * A file as the API and the page show it.
 *
 * @param id the FastDFS file id
 * @param name the name that it was uploaded with
 * @param size in bytes
 * @param thumbnail whether a thumbnail is stored beside it
 */
record StoredFile(String id, String name, long size, boolean thumbnail) {}
