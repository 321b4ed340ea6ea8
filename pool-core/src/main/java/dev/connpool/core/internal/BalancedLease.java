package dev.connpool.core.internal;

import dev.connpool.core.BalancedPool.Policy;
import dev.connpool.core.ServerLease;
import org.jspecify.annotations.Nullable;

/** A lease that tells its {@link Server} how the call went. A call that failed is no sample of the server's latency. */
public final class BalancedLease<K, C> extends SlotLease<C> implements ServerLease<K, C> {
    private static final long UNTIMED = Long.MIN_VALUE;

    final ServerList<K, C> list;

    private final Server<K, C> server;
    private long since;

    /** Two threads that end the lease at once may both report, which does no harm. */
    private boolean reported;

    BalancedLease(ServerList<K, C> list, Server<K, C> server, Slot<C> slot, @Nullable Thread borrower) {
        super(server.state.lender, slot, borrower);
        this.server = server;
        this.list = list;
        since = ServerChoice.weighsLatency(list.policy) && server.startLease() ? server.now() : UNTIMED;
    }

    @Override
    public K server() {
        return server.key;
    }

    @Override
    public void answered() {
        if (since != UNTIMED && !reported) {
            server.answered(since);
            since = UNTIMED;
        }
    }

    @Override
    public void expectLongUse() {
        since = UNTIMED;
        super.expectLongUse();
    }

    /**
     * The error may be the caller's own, such as a duplicate key. So it never moves calls off a primary, and ejects a server
     * only while another's calls succeed.
     */
    @Override
    public void reportFailure() {
        if (list.policy != Policy.IN_ORDER) {
            failed(true);
        }
    }

    @Override
    void discard(boolean stale) {
        if (stale) {
            failed(false);
        }
        reported = true;
        super.discard(stale);
    }

    /** The work may be repeated on any server, and all of them may have restarted. */
    @Override
    void distrustOthers() {
        list.servers().forEach(other -> other.state.update(other.state.connections::distrustAll));
    }

    @Override
    SlotLease<C> borrowAgain() {
        return list.acquire(server.state.settings.maxWait());
    }

    @Override
    public void close() {
        if (!reported) {
            answered();
            reported = true;
            server.succeeded();
        }
        super.close();
    }

    /** The last usable server is never ejected. */
    private void failed(boolean mayBeCallersFault) {
        if (!reported
                && server.countFailure(mayBeCallersFault)
                && list.servers().stream()
                        .filter(other -> !other.equals(server) && other.checkUsable())
                        .anyMatch(other -> !mayBeCallersFault || !other.failedLastCall())) {
            server.eject();
        }
        reported = true;
    }
}
