package dev.connpool.ssdb.internal;

import java.io.IOException;

/** A round trip has changed nothing on the server, and should be made again on another connection. */
final class ResendException extends IOException {
    private static final long serialVersionUID = 1L;

    ResendException(String reason) {
        super(reason);
    }
}
