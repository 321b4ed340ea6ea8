package dev.connpool.ssdb.internal.protocol;

import java.net.ProtocolException;

/**
 * A reply from which the server has, or may have, left blocks out.
 *
 * <p>The server builds each reply in an empty buffer that doubles as needed. If the buffer cannot grow, it skips the
 * block in hand, goes on with the next, and ends the reply as usual ({@code Link::send} in its {@code link.cpp}). So
 * keys can lose their values, and lists their items. The buffer cannot grow in two cases:
 *
 * <ul>
 *   <li>At 1 GiB, where its size overflows. A reply that was cut there is always longer than {@link
 *       ReplyDecoder#MAX_REPLY}, whatever its shape.
 *   <li>At any size, if the system refuses the server memory. Then only the reply's shape can tell: see {@link
 *       ReplyShape} and {@link MultiKeyRead}.
 * </ul>
 */
public final class CutReplyException extends ProtocolException {
    private static final long serialVersionUID = 1L;

    CutReplyException(String message) {
        super(message);
    }
}
