package dev.connpool.fastdfs;

/**
 * A group of storages that hold the same files, as a tracker sees it.
 *
 * <p>A fake may implement this. Methods that later releases add will have defaults.
 */
public interface GroupInfo {

    /** The first part of its files' ids. */
    String name();

    /** Its capacity, in whole mebibytes. */
    long totalBytes();

    /** Its free space, including the reserve. */
    long freeBytes();

    /** How many storages belong to it, whatever their status. */
    int storages();
}
