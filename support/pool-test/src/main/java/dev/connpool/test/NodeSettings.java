package dev.connpool.test;

import java.time.Duration;

/** What the builder of an embedded cluster sets for all its nodes. */
record NodeSettings(int addressBytes, Duration networkTimeout, int bufferBytes, boolean checkFileDuplicate) {}
