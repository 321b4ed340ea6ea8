package dev.connpool.core.internal;

import dev.connpool.core.BalancedPool.Policy;
import dev.connpool.core.Lease;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Borrows from one of several servers of a keyed pool. If the chosen server has an idle connection, that is all there is to
 * it. Otherwise the borrower becomes a {@link ServerWait}.
 */
public final class ServerList<K, C> {
    final Policy policy;

    /** The borrowers have somewhere else to go when every server is down, so they wait out no outage. */
    final boolean failFast;

    private volatile List<Server<K, C>> servers;

    public ServerList(List<Server<K, C>> servers, Policy policy, boolean failFast) {
        this.servers = servers;
        this.policy = policy;
        this.failFast = failFast;
    }

    public List<Server<K, C>> servers() {
        return servers;
    }

    public void setServers(List<Server<K, C>> others) {
        servers = others;
        others.get(0).state.limit.reviewWaits();
    }

    /** The server of a lease, if it came from here. */
    @SuppressWarnings("unchecked") // It is this list's, so it has its key type.
    public Optional<K> serverOf(Lease<?> lease) {
        Lease<?> inner = lease instanceof LeaseFuture.Reclaimable<?> ofFuture ? ofFuture.lease : lease;
        return inner instanceof BalancedLease<?, ?> own && own.list.equals(this)
                ? Optional.of((K) own.server())
                : Optional.empty();
    }

    /** The borrowers that wait for any server of the keyed pool, each counted once. */
    public int waiters() {
        SharedLimit shared = servers.get(0).state.limit;
        synchronized (shared.lock) {
            return shared.waits.size();
        }
    }

    public BalancedLease<K, C> acquire(Duration maxWait) {
        return Objects.requireNonNull(acquire(maxWait, false));
    }

    /** Null only if every connection is in use and the caller prefers that to an exception. */
    public @Nullable BalancedLease<K, C> acquire(Duration maxWait, boolean nullIfAllInUse) {
        Server<K, C> chosen = ServerChoice.choose(servers, policy);
        BalancedLease<K, C> idle = tryBorrow(chosen, Thread.currentThread());
        if (idle != null) {
            return idle;
        }
        ServerWait<K, C> wait = new ServerWait<>(this, chosen, maxWait);
        Slot<C> slot = WaitingThread.await(wait, nullIfAllInUse);
        return slot == null ? null : lend(wait.server(), slot, Thread.currentThread());
    }

    public CompletableFuture<Lease<C>> acquireAsync(Duration maxWait) {
        Server<K, C> chosen = ServerChoice.choose(servers, policy);
        BalancedLease<K, C> idle = Completions.isContinuation() && waiters() > 0 ? null : tryBorrow(chosen, null);
        return idle != null
                ? LeaseFuture.completed(idle)
                : WaitingFuture.await(new ServerWait<>(this, chosen, maxWait));
    }

    private BalancedLease<K, C> lend(Server<K, C> server, Slot<C> slot, @Nullable Thread borrower) {
        try {
            return new BalancedLease<>(this, server, slot, borrower);
        } catch (VirtualMachineError e) {
            slot.lost = true;
            throw e;
        }
    }

    /**
     * A chosen server that has room is waited for. Otherwise one whose connections are not in constant
     * use, and so need validating, would never get its share.
     */
    private @Nullable BalancedLease<K, C> tryBorrow(@Nullable Server<K, C> chosen, @Nullable Thread borrower) {
        Server<K, C> server = chosen;
        Slot<C> slot = chosen == null ? null : chosen.state.lender.tryBorrow();
        if (slot == null && chosen != null && policy != Policy.IN_ORDER && !chosen.hasRoom(servers)) {
            List<Server<K, C>> all = servers;
            long quickest = ServerChoice.quickest(all);
            for (int i = 0; slot == null && i < all.size(); i++) {
                server = all.get(i);
                slot = ServerChoice.isResponsive(server, quickest) ? server.state.lender.tryBorrow() : null;
            }
        }
        return server == null || slot == null ? null : lend(server, slot, borrower);
    }
}
