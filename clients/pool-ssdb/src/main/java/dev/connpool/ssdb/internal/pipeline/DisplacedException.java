package dev.connpool.ssdb.internal.pipeline;

import java.io.IOException;

/** A read was queued behind a reply that turned out to be large. It is quicker to send it again on another connection. */
public final class DisplacedException extends IOException {
    private static final long serialVersionUID = 1L;

    DisplacedException() {
        super("another call's large reply was ahead of it");
    }
}
