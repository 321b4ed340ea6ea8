package dev.connpool.fastdfs;

/**
 * A group of storages that hold the same files, as a tracker sees it.
 *
 * @param name the first part of its files' ids
 * @param totalBytes its capacity, in whole mebibytes
 * @param freeBytes its free space, including the reserve
 * @param storages how many storages belong to it, whatever their status
 */
public record GroupInfo(String name, long totalBytes, long freeBytes, int storages) {}
