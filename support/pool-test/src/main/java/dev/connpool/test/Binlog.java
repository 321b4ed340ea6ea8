package dev.connpool.test;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Properties;

/** A real storage's replication log. Only its first gigabyte is read, which is as much as a test writes. */
record Binlog(Path basePath) {
    long length() throws IOException {
        return Files.size(basePath.resolve("data/sync/binlog.000"));
    }

    /** How much of the log has been replayed on the replica with this mark file, or -1 if there is no such file. */
    long replayedOn(String markName) throws IOException {
        Properties mark = new Properties();
        try (Reader reader = Files.newBufferedReader(basePath.resolve("data/sync/" + markName + ".mark"))) {
            mark.load(reader);
        } catch (NoSuchFileException notConnected) {
            return -1;
        }
        return Long.parseLong(mark.getProperty("binlog_offset", "0"));
    }
}
