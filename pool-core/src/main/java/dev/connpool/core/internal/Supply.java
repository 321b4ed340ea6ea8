package dev.connpool.core.internal;

import static dev.connpool.core.internal.util.Durations.earlier;
import static dev.connpool.core.internal.util.Durations.nanos;

import dev.connpool.core.CloseReason;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.internal.SupplyPolicy.Calls;
import dev.connpool.core.internal.util.Durations;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gets the connections that waiters and the minimums need: it carries out what {@link SupplyPolicy} and {@link Backoff}
 * decide, and follows each open to its end. A part of {@link PoolState}, under its lock.
 */
final class Supply<C> {
    private final EventScope scope;
    private final ConnectionFactory<C> factory;
    private final FactoryRunner runner;
    private final EventQueue events;
    private final SlotTable<C> table;
    private final WaitQueue<C> queue;
    private final Backoff backoff;
    private final ConnectionSet<C> connections;
    private final SharedLimit.@Nullable Share share;
    private final Consumer<Slot<C>> onFlaggedReturn;

    private final Set<Open> opens = new LinkedHashSet<>();
    private boolean suspended = true;
    private boolean closed;

    /** Connections to open although nobody waits for them. */
    private int opensWanted;

    /** Connections that waiters need and the shared limit has no room for. */
    private int lacking;

    private long openedCount;
    private long evictions;
    private long usualOpen;

    Supply(
            Parts<C> parts,
            ConnectionSet<C> connections,
            SharedLimit.@Nullable Share share,
            Consumer<Slot<C>> onFlaggedReturn) {
        this.scope = parts.scope();
        this.factory = parts.factory();
        this.runner = parts.runner();
        this.events = parts.events();
        this.table = parts.table();
        this.queue = parts.queue();
        this.backoff = parts.backoff();
        this.connections = connections;
        this.share = share;
        this.onFlaggedReturn = onFlaggedReturn;
    }

    // Counts.

    /** What counts against {@code max-active}: the connections, with those being opened or closed. */
    int held() {
        return table.size() + opens.size() + connections.closing();
    }

    private int room() {
        return scope.settings().maxActive() - held();
    }

    Collection<? extends FactoryCall<?>> opens() {
        return opens;
    }

    long openedCount() {
        return openedCount;
    }

    int lacking() {
        return closed ? 0 : lacking;
    }

    /** The number of idle connections to keep, which is none while suspended or closed. */
    int minIdle() {
        return suspended || closed ? 0 : scope.settings().minIdle();
    }

    /** Whether every open that was asked for has ended. */
    boolean isFilled() {
        return opens.stream().allMatch(Open::isEvicted) && (opensWanted == 0 || connections.closing() == 0);
    }

    boolean hasEvictedOpens() {
        return opens.stream().anyMatch(Open::isEvicted);
    }

    /** An open from before the failure may succeed until it times out. A probe gets as long as opens usually take. */
    boolean mayStillOpen() {
        long patience = SupplyPolicy.patience(usualCall(), openTimeout());
        return opens.stream()
                .filter(open -> !open.isEvicted())
                .anyMatch(open -> open.isProbe ? age(open) < patience : !backoff.isPermanent());
    }

    /** How long opens and validations have lately taken, or 0 if none has succeeded. */
    long usualCall() {
        return Math.max(usualOpen, connections.usualValidation());
    }

    private long openTimeout() {
        return nanos(scope.settings().openTimeout());
    }

    private long age(FactoryCall<?> call) {
        return scope.now() - call.startedAt;
    }

    // Starting calls.

    /** Starts the opens and validations that are needed, and returns when to look again. */
    long replenish() {
        long now = scope.now();
        lacking = 0;
        Waiter<C> head = queue.head();
        if (room() > 0 || connections.awaitingValidation() > 0 || hasCalls()) {
            long maxWait = head == null ? Durations.NEVER : head.deadline - head.arrivedAt;
            startCalls(head, SupplyPolicy.patience(usualCall(), openTimeout(), maxWait));
        }
        wantReplacements();
        if (opensWanted > 0 && room() <= 0 && connections.closing() == 0) {
            opensWanted = 0;
        }
        long next = now + Durations.NEVER;
        if (backoff.isFailing()) {
            long probeAt = backoff.nextProbeAt(now, head != null, suspended);
            next = probeAt - now > 0 ? probeAt : next;
        }
        if (hasCalls() && (head != null || (share != null && share.limit().isContended()))) {
            // What a call in progress means for the waiters changes as it ages.
            next = FactoryCall.firstDeadline(opens, earlier(next, now + SupplyPolicy.patience(0, openTimeout())));
        }
        return next;
    }

    /** Whether any connection is being opened, validated or closed. */
    boolean hasCalls() {
        return held() > table.size() || !connections.validations().isEmpty();
    }

    private void wantReplacements() {
        int replacements = connections.takeReplacementsWanted();
        if (!suspended && replacements > 0) {
            // Where the server is at fault one login shows how it is, and borrowers will ask for the rest.
            opensWanted = backoff.isInDoubt() ? Math.max(opensWanted, 1 - opens.size()) : opensWanted + replacements;
        }
    }

    private void startCalls(@Nullable Waiter<C> head, long patience) {
        Collection<? extends FactoryCall<?>> validations = connections.validations();
        int expectedOpens = head == null ? 0 : countExpectedOpens(head, patience);
        int expectedValidations = 0;
        for (FactoryCall<?> validation : validations) {
            expectedValidations += age(validation) < patience && !validation.givenUpOn ? 1 : 0;
        }
        // During barging a connection can be idle while others wait, and it is theirs when the window closes.
        int waiters = queue.size() > expectedOpens && room() > 0 ? queue.size() - table.countIdle() : queue.size();
        if (room() <= 0 && waiters > expectedOpens + expectedValidations && !validations.isEmpty()) {
            // A full pool can serve a waiter only by giving up a connection whose validation hangs.
            connections.replaceHung(waiters - expectedOpens - expectedValidations, patience);
        }
        wantReplacements();
        boolean yields = share != null && yieldHungOpens(share, patience);
        SupplyPolicy.Plan plan = SupplyPolicy.plan(
                waiters,
                new Calls(
                        expectedValidations,
                        Math.min(connections.awaitingValidation(), FactoryRunner.MOST_THREADS - validations.size())),
                new Calls(expectedOpens, possibleOpens()),
                !validations.isEmpty() && age(validations.iterator().next()) >= patience,
                connections.foundDead(),
                opensWanted);
        connections.validate(plan.validations());
        if (backoff.isFailing()) {
            probeIfDue();
        } else if (plan.opens() > 0) {
            int granted = takeRoom(plan.opens());
            // A waiter that other servers can serve too is no reason to take their connections.
            int entitled = yields ? 0 : queue.withNoOtherServer();
            lacking = Math.min(entitled, Math.max(0, plan.opensForWaiters() - granted));
            for (int i = 0; i < granted; i++) {
                open(false, null);
            }
            // Nor is a minimum.
            opensWanted = granted < plan.opens() ? 0 : opensWanted;
        }
    }

    /**
     * An open that was made for the present waiters counts however long it takes. An older one counts until the first
     * waiter has lost patience with it. While returns serve the waiters nobody does, so slow logins are not doubled.
     */
    private int countExpectedOpens(Waiter<C> head, long patience) {
        boolean impatient = scope.now() - head.arrivedAt >= patience;
        int count = 0;
        for (Open open : opens) {
            boolean expected = open.ticket >= head.ticket || !(open.givenUpOn || (impatient && age(open) >= patience));
            count += expected && !open.isEvicted() ? 1 : 0;
        }
        return count;
    }

    private int possibleOpens() {
        int most = backoff.isInDoubt() ? (isLoggingIn() ? 0 : 1) : FactoryRunner.MOST_THREADS - opens.size();
        return backoff.isFailing() ? 0 : Math.min(room(), most);
    }

    private boolean isLoggingIn() {
        long hung = SupplyPolicy.hungLogin(usualCall(), openTimeout());
        return opens.stream()
                .anyMatch(open -> !open.isEvicted()
                        && age(open) < hung
                        && (backoff.isFailing() ? open.isProbe : !open.givenUpOn));
    }

    /** Gives the room of opens that hang to the pools that lack it, and says whether any still hangs. */
    private boolean yieldHungOpens(SharedLimit.Share own, long patience) {
        while (!opens.isEmpty() && age(opens.iterator().next()) >= patience) {
            if (!own.limit().isContended() || !own.mustGiveWay(!queue.isEmpty())) {
                return true;
            }
            Open hung = opens.iterator().next();
            scope.afterUnlock(runner.abandon(hung));
            opens.remove(hung);
            hung.retireReplaced();
        }
        return false;
    }

    /** The calls made so far have kept a borrower waiting too long, so the next borrower does not count on them. */
    void waiterGaveUp() {
        opens.forEach(open -> open.givenUpOn = true);
        connections.validations().forEach(validation -> validation.givenUpOn = true);
    }

    private void probeIfDue() {
        long now = scope.now();
        boolean anyWaiting = !queue.isEmpty();
        boolean wanted = backoff.isWanted(anyWaiting, suspended);
        if (wanted ? isLoggingIn() : opens.stream().anyMatch(open -> !open.isEvicted())) {
            return;
        }
        boolean due = now - backoff.nextProbeAt(now, anyWaiting, suspended) >= 0;
        if (room() > 0 && (due || (anyWaiting && backoff.tryEarlyProbe(now, queue.lastTicket())))) {
            if (takeRoom(1) == 1) {
                backoff.probeStarted();
                open(opensWanted == 0 && (suspended || connections.hasLiveConnection()), null);
            } else {
                lacking = wanted ? 1 : 0;
            }
        }
    }

    private int takeRoom(int wanted) {
        return share == null ? wanted : share.take(held(), connections.closing(), wanted);
    }

    private void open(boolean onlyToTest, @Nullable Slot<C> replaced) {
        Open open = new Open(onlyToTest, replaced);
        opens.add(open);
        opensWanted = Math.max(0, opensWanted - 1);
        open.start();
    }

    /** Opens a connection and closes it again, unless someone needs it by then. */
    void testServer() {
        if (!closed && opens.isEmpty() && !backoff.isFailing() && room() > 0 && takeRoom(1) == 1) {
            open(opensWanted == 0, null);
        }
    }

    /** See {@link ConnectionSet#verify}. A pool that is suspended or closed opens nothing, and passes at once. */
    void verify(Runnable whenPassed) {
        if (suspended || closed) {
            scope.afterUnlock(whenPassed);
            return;
        }
        connections.verify(whenPassed);
        backoff.demand();
        if (opens.isEmpty() && connections.validations().isEmpty()) {
            opensWanted = Math.max(1, opensWanted);
        }
    }

    // Time.

    /**
     * Tops the idle connections up to the minimum. And where there is no connection to validate, or no way to, it tests the
     * server once in each {@code keepalive}, to keep health true.
     *
     * @return the latest time for the next tick
     */
    long tick(int idle) {
        long now = scope.now();
        opensWanted = Math.max(opensWanted, minIdle() - idle - opens.size());
        if (suspended || closed || backoff.isFailing()) {
            return now + Durations.NEVER;
        }
        boolean tests = table.size() == 0 || !connections.canValidate();
        long testAt = tests ? connections.confirmedAt() + nanos(scope.settings().keepalive()) : now + Durations.NEVER;
        if (now - testAt >= 0) {
            if (room() <= 0 && held() == table.size()) {
                connections.retireOneIdle();
            }
            testServer();
        }
        return opensWanted > 0 && room() > 0 ? now : testAt;
    }

    /** Where there is room the successor opens first, so the old connection is not missed. */
    void replaceExpired(Slot<C> slot) {
        boolean needed = !suspended && (slot.uses() > 0 || table.size() <= minIdle());
        if (needed && room() > 0 && !backoff.isFailing() && takeRoom(1) == 1) {
            slot.hasSuccessor = true;
            open(false, slot);
        } else {
            connections.retire(slot, CloseReason.LIFETIME);
        }
    }

    void abandonOverdueCalls() {
        FactoryCall.overdue(opens, scope.now()).forEach(Open::giveUp);
    }

    /** See {@link ConnectionSet#restartCalls}. */
    void restartCalls() {
        opens.forEach(Open::start);
    }

    /**
     * Gives the room of an open that cannot go on to a new one, which the caller must run itself. What the first brings in
     * the end is treated as late. The new one is interrupted at the deadline. Null if the first has ended meanwhile.
     */
    @Nullable
    Runnable takeOver(FactoryCall<?> blocked, long maxWait) {
        for (Open open : List.copyOf(opens)) {
            if (open == blocked) {
                Open own = new Open(open.onlyToTest, open.replaced);
                own.endNoLaterThan(scope.now() + maxWait);
                opens.add(own);
                opens.remove(open);
                return own;
            }
        }
        return null;
    }

    // The controls.

    /** Closes every connection, and does not keep what the opens in progress bring. */
    void evictAll() {
        evictions++;
        connections.retireAll(CloseReason.EVICTED);
        backoff.setInDoubt(true);
        if (!suspended) {
            backoff.retryNow(scope.now());
            opensWanted = Math.max(opensWanted, minIdle());
        }
    }

    void suspend() {
        suspended = true;
        opensWanted = 0;
        evictAll();
    }

    void resume() {
        suspended = false;
        backoff.setInDoubt(false);
        backoff.retryNow(scope.now());
        long kept = table.all().stream()
                        .filter(slot -> !slot.has(Slot.RETIRING))
                        .count()
                + opens.stream().filter(it -> !it.isEvicted() && !it.onlyToTest).count();
        opensWanted = Math.max(opensWanted, scope.settings().initSize() - (int) kept);
        if (scope.settings().required() && kept == 0) {
            testServer();
        }
    }

    void close() {
        closed = true;
    }

    private final class Open extends FactoryCall<C> {
        private final boolean onlyToTest;
        private final @Nullable Slot<C> replaced;
        private final long timeout = openTimeout();
        private final boolean isProbe = backoff.isFailing();
        private final long openedAtStart = openedCount;
        private final long evictionsAtStart = evictions;
        private @Nullable Slot<C> slot;

        Open(boolean onlyToTest, @Nullable Slot<C> replaced) {
            super(scope.now(), queue.lastTicket(), openTimeout());
            this.onlyToTest = onlyToTest;
            this.replaced = replaced;
        }

        /** It may have read the old address or credentials, so what it brings is not kept. */
        boolean isEvicted() {
            return evictions != evictionsAtStart;
        }

        void start() {
            scope.afterUnlock(() -> runner.open(this));
        }

        @Override
        C call() throws Exception {
            return Objects.requireNonNull(factory.open(), "the factory returned null");
        }

        @Override
        void report(@Nullable C connection, @Nullable Throwable failure) {
            if (connection != null) {
                scope.update(() -> succeeded(connection));
            } else {
                Backoff.Failure examined = Backoff.Failure.of(Objects.requireNonNull(failure), isPermanent(failure));
                scope.update(() -> failed(examined));
            }
        }

        private boolean isPermanent(Throwable failure) {
            try {
                return factory.isPermanent(failure);
            } catch (Throwable alsoFailed) {
                events.factoryFailed("judge", alsoFailed);
                return false;
            }
        }

        private void succeeded(C connection) {
            if (slot == null) {
                slot = new Slot<>(connection, (int) openedCount, onFlaggedReturn);
            } else if (table.contains(slot) || slot.has(Slot.RETIRING)) {
                return; // This is a repeat, after memory ran out further down.
            }
            boolean late = !opens.remove(this);
            CloseReason unwanted = whyUnwanted(late);
            if (unwanted == null) {
                connections.adopt(slot);
            } else {
                connections.reject(slot, unwanted);
            }
            openedCount++;
            usualOpen = late ? usualOpen : SupplyPolicy.usualCall(usualOpen, age(this), openTimeout());
            events.opened(scope.now() - startedAt);
            if (backoff.isFailing()) {
                events.cameBack();
            }
            if (backoff.isFailing() || !isEvicted()) {
                backoff.succeeded();
            }
            if (unwanted == null) {
                connections.offerFresh(slot);
            }
            retireReplaced();
        }

        private @Nullable CloseReason whyUnwanted(boolean late) {
            if (closed) {
                return CloseReason.SHUTDOWN;
            }
            if (isEvicted()) {
                return CloseReason.EVICTED;
            }
            if (room() <= 0 || (late && takeRoom(1) == 0)) {
                return CloseReason.SURPLUS;
            }
            return onlyToTest && queue.isEmpty() ? CloseReason.IDLE : null;
        }

        private void failed(Backoff.Failure failure) {
            if (!opens.remove(this)) {
                return;
            }
            retireReplaced();
            // If another open has succeeded since this one began, this says nothing about the server as it is now.
            if (closed || isEvicted() || openedCount != openedAtStart) {
                backoff.noteOutdated(failure);
                return;
            }
            boolean first = !backoff.isFailing();
            backoff.failed(
                    failure,
                    isProbe,
                    startedAt,
                    scope.now(),
                    queue.lastTicket(),
                    nanos(scope.settings().keepalive()));
            opensWanted = 0;
            if (first) {
                events.wentDown(failure.cause(), scope.now());
                // Health is down only once nothing is alive, so find out now.
                connections.suspectAll();
                connections.validate(FactoryRunner.MOST_THREADS);
            }
        }

        void giveUp() {
            String silent = "no answer within open-timeout ("
                    + Durations.text(scope.settings().openTimeout()) + ")";
            String noThread = ", as earlier opens still hold every thread; give the factory a connect timeout";
            String why = closed ? "the pool closed" : hasBegun() ? silent : silent + noThread;
            scope.afterUnlock(runner.abandon(this));
            if (closed || age(this) >= timeout) {
                failed(Backoff.Failure.of(new TimeoutException(why), false));
            } else {
                opens.remove(this); // Only its borrower's time was up.
                retireReplaced();
            }
        }

        private void retireReplaced() {
            if (replaced != null) {
                connections.retire(replaced, CloseReason.LIFETIME);
            }
        }
    }
}
