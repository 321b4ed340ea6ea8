package dev.connpool.core.internal;

import static dev.connpool.core.internal.util.Durations.nanos;

import dev.connpool.core.CloseReason;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.Scheduler;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The connections that exist: it adopts, validates and closes them. A part of {@link PoolState}, under its lock. */
final class ConnectionSet<C> {
    private final EventScope scope;
    private final ConnectionFactory<C> factory;
    private final Scheduler scheduler;
    private final FactoryRunner runner;
    private final EventQueue events;
    private final SlotTable<C> table;
    private final WaitQueue<C> queue;
    private final Housekeeper<C> housekeeper;
    private final Backoff backoff;
    private final Consumer<Slot<C>> offer;

    private final Set<Slot<C>> awaitingValidation = new LinkedHashSet<>();
    private final Set<Validation> validations = new LinkedHashSet<>();
    private final Set<Close> closes = new LinkedHashSet<>();

    /** Replaced at each close, so that the many snapshots of a scrape can share it. */
    private Map<CloseReason, Long> closedCounts;

    private int replacementsWanted;

    /** When the server last passed an open or a real validation. A failed validation winds it back. */
    private long confirmedAt;

    /** False once the factory has shown that it has no {@code isAlive}. */
    private boolean canValidate = true;

    private long usualValidation;
    private long lastClosedAt;
    private int foundDead;

    /** Runs when a validation next passes. */
    private @Nullable Runnable whenVerified;

    /** {@code offer} takes a reserved slot that is fit to be lent. */
    ConnectionSet(Parts<C> parts, Housekeeper<C> housekeeper, Consumer<Slot<C>> offer) {
        this.scope = parts.scope();
        this.factory = parts.factory();
        this.scheduler = parts.scheduler();
        this.runner = parts.runner();
        this.events = parts.events();
        this.table = parts.table();
        this.queue = parts.queue();
        this.backoff = parts.backoff();
        this.housekeeper = housekeeper;
        this.offer = offer;
        this.confirmedAt = scope.now();
        this.lastClosedAt = scope.now();
        Map<CloseReason, Long> zeros = new EnumMap<>(CloseReason.class);
        for (CloseReason reason : CloseReason.values()) {
            zeros.put(reason, 0L);
        }
        closedCounts = Collections.unmodifiableMap(zeros);
    }

    // Counts.

    int awaitingValidation() {
        return awaitingValidation.size();
    }

    Collection<? extends FactoryCall<?>> validations() {
        return validations;
    }

    int closing() {
        return closes.size();
    }

    Map<CloseReason, Long> closedCounts() {
        return closedCounts;
    }

    long confirmedAt() {
        return confirmedAt;
    }

    /** Whether validating a connection says anything about it. */
    boolean canValidate() {
        return canValidate;
    }

    long usualValidation() {
        return usualValidation;
    }

    long lastClosedAt() {
        return lastClosedAt;
    }

    /** The connections that have failed validation since the last open or validation that succeeded. */
    int foundDead() {
        return foundDead;
    }

    /** A leaked connection does not count: it is never validated, so it says nothing about the server. */
    boolean hasLiveConnection() {
        for (int i = 0; i < table.size(); i++) {
            if (!table.get(i).history.leakReported()) {
                return true;
            }
        }
        return false;
    }

    /** How many connections have been lost since the last call that ought to be replaced without waiting for demand. */
    int takeReplacementsWanted() {
        int wanted = replacementsWanted;
        replacementsWanted = 0;
        return wanted;
    }

    // New connections.

    /** Takes in a new connection. {@link #offerFresh} must follow. */
    void adopt(Slot<C> slot) {
        housekeeper.adopted(slot, scope.now(), scheduler.random());
        table.add(slot);
        foundDead = 0;
        confirmedAt = scope.now();
    }

    /** Closes a new connection that is not needed. */
    void reject(Slot<C> slot, CloseReason reason) {
        startClose(slot, reason, nanos(scope.settings().openTimeout()));
        slot.markRetiring(reason);
        confirmedAt = scope.now();
    }

    /** Offers a slot that has just been opened or validated. */
    void offerFresh(Slot<C> slot) {
        slot.flag(Slot.SAMPLED);
        if (whenVerified != null) {
            validate(slot);
            return;
        }
        if (Housekeeper.validatesEveryBorrow(scope.settings())) {
            slot.flag(Slot.NEEDS_VALIDATION);
            if (queue.isEmpty()) {
                awaitingValidation.add(slot);
                return;
            }
        }
        offer.accept(slot);
    }

    /** Sends a reserved slot where its flags say. */
    void route(Slot<C> slot) {
        if (slot.has(Slot.RETIRING)) {
            remove(slot);
        } else if (slot.has(Slot.NEEDS_VALIDATION)) {
            awaitingValidation.add(slot);
        } else {
            offer.accept(slot);
        }
    }

    // Validating.

    /** Has a slot validated before it is lent again. */
    void suspect(Slot<C> slot) {
        slot.flag(Slot.NEEDS_VALIDATION);
        if (slot.tryReserve()) {
            route(slot);
        }
    }

    void suspectAll() {
        table.all().forEach(this::suspect);
    }

    /** As {@link #suspectAll}, before work is repeated: a connection that cannot be shown to be alive is replaced. */
    void distrustAll() {
        table.all().forEach(slot -> slot.distrusted = true);
        suspectAll();
    }

    /** Validates an idle connection, or else the next new one, and runs the step once a validation has passed. */
    void verify(Runnable whenPassed) {
        whenVerified = whenPassed;
        suspectAll();
        validate(1);
    }

    boolean awaitsValidation(Slot<C> slot) {
        return awaitingValidation.contains(slot);
    }

    /** Starts to validate up to {@code most} of the slots that await it, longest waiting first. */
    void validate(int most) {
        for (int i = 0; i < most && !awaitingValidation.isEmpty(); i++) {
            validate(awaitingValidation.iterator().next());
        }
    }

    void validate(Slot<C> slot) {
        awaitingValidation.remove(slot);
        slot.unflag(Slot.NEEDS_VALIDATION);
        Validation validation = new Validation(slot);
        validations.add(validation);
        validation.start();
    }

    /** Gives up on up to {@code most} connections whose validation has run for {@code limitNanos}, to have them replaced. */
    void replaceHung(int most, long limitNanos) {
        validations.stream()
                .filter(validation -> scope.now() - validation.startedAt >= limitNanos)
                .limit(most)
                .toList()
                .forEach(validation -> {
                    validation.giveUp();
                    replacementsWanted++;
                });
    }

    // Closing.

    /** Closes a slot now if it is idle, and otherwise when its borrower or its validation is done. */
    void retire(Slot<C> slot, CloseReason reason) {
        slot.markRetiring(reason);
        if (awaitingValidation.remove(slot) || slot.tryReserve()) {
            remove(slot);
        }
    }

    void retireAll(CloseReason reason) {
        table.all().forEach(slot -> retire(slot, reason));
    }

    /** Closes one connection that has been idle for a while, if there is one. */
    void retireOneIdle() {
        awaitingValidation.stream().findFirst().ifPresent(slot -> retire(slot, CloseReason.IDLE));
    }

    /**
     * Idle slots keep what room those in use leave. If those in use alone are too many, all of them retire, since whichever
     * came back first could otherwise be lent again above the limit.
     */
    void shrinkTo(int maxActive) {
        // One look at each slot, since borrowers come and go meanwhile.
        List<Slot<C>> idle =
                table.all().stream().filter(slot -> !slot.isInUse()).toList();
        int keep = maxActive - (table.size() - idle.size());
        (keep < 0 ? table.all() : idle.stream().skip(keep).toList()).forEach(slot -> retire(slot, CloseReason.SURPLUS));
    }

    /** Closes the slot that the caller has borrowed. */
    void discard(Slot<C> slot, CloseReason reason, Damage damage) {
        slot.markRetiring(reason);
        if (remove(slot) && damage == Damage.MAYBE_ALL) {
            backoff.setInDoubt(true);
            suspectAll();
        }
    }

    /** Closes a connection under its borrower, if the lease seen at {@code activity} is still out. */
    void revoke(Slot<C> slot, long activity, CloseReason reason) {
        // The flag comes first: it keeps out a next borrower, who would lose the connection in the culprit's place.
        retire(slot, reason);
        if (slot.activity() == activity) {
            slot.flag(Slot.REVOKED);
            remove(slot);
        }
    }

    private boolean remove(Slot<C> slot) {
        return remove(slot, nanos(scope.settings().openTimeout()));
    }

    /** Starts to close a retiring slot. False if it has left the table before. */
    private boolean remove(Slot<C> slot, long closeTimeoutNanos) {
        if (!table.contains(slot)) {
            return false;
        }
        CloseReason reason = slot.closeReason();
        startClose(slot, reason, closeTimeoutNanos);
        table.remove(slot);
        lastClosedAt = scope.now();
        boolean lostToUse =
                reason == CloseReason.BROKEN || reason == CloseReason.MAX_USES || reason == CloseReason.LEAKED;
        boolean agedOut = reason == CloseReason.LIFETIME && slot.uses() > 0 && !slot.hasSuccessor;
        replacementsWanted += lostToUse || agedOut ? 1 : 0;
        return true;
    }

    /** The connection counts against the limit until it is closed, or the call is abandoned. */
    private void startClose(Slot<C> slot, CloseReason reason, long timeoutNanos) {
        Close close = new Close(slot, timeoutNanos);
        closes.add(close);
        close.start();
        Map<CloseReason, Long> counts = new EnumMap<>(closedCounts);
        counts.merge(reason, 1L, Long::sum);
        closedCounts = Collections.unmodifiableMap(counts);
        events.closed(reason);
    }

    // Calls that went wrong.

    void abandonOverdueCalls() {
        FactoryCall.overdue(validations, scope.now()).forEach(Validation::giveUp);
        FactoryCall.overdue(closes, scope.now()).forEach(Close::giveUp);
    }

    void abandonCloses() {
        List.copyOf(closes).forEach(Close::giveUp);
    }

    /** After an {@link Error}: takes back a slot whose borrower is gone, or one that is reserved for no purpose. */
    void reclaimIfStranded(Slot<C> slot) {
        if (slot.isOrphaned()) {
            discard(slot, CloseReason.BROKEN, Damage.THIS_CONNECTION);
        } else if (slot.isReserved()
                && !awaitsValidation(slot)
                && validations.stream().noneMatch(validation -> validation.slot.equals(slot))) {
            slot.flag(Slot.NEEDS_VALIDATION);
            route(slot);
        }
    }

    /** After an {@link Error}: a call may have been counted and never started. Starting one twice does no harm. */
    void restartCalls() {
        validations.forEach(Validation::start);
        closes.forEach(Close::start);
    }

    private final class Validation extends FactoryCall<Boolean> {
        private final Slot<C> slot;
        private boolean guessed;

        Validation(Slot<C> slot) {
            super(scope.now(), queue.lastTicket(), nanos(scope.settings().openTimeout()));
            this.slot = slot;
        }

        void start() {
            scope.afterUnlock(() -> runner.validate(this));
        }

        @Override
        Boolean call() throws Exception {
            FactoryDefaults.takeGuess();
            boolean alive = factory.isAlive(slot.connection);
            guessed = FactoryDefaults.takeGuess();
            return alive;
        }

        @Override
        void report(@Nullable Boolean alive, @Nullable Throwable failure) {
            scope.update(() -> {
                if (!validations.remove(this)) {
                    return;
                }
                canValidate = !guessed;
                if (Boolean.TRUE.equals(alive) && !(guessed && seemsDead())) {
                    passed();
                } else {
                    failed(nanos(scope.settings().openTimeout()));
                }
            });
        }

        /** Without {@code isAlive}, all that is known of a connection is what others say of its server. */
        private boolean seemsDead() {
            return slot.distrusted
                    || backoff.isPortClosed()
                    || (backoff.isFailing() && !housekeeper.wasUsedLately(slot, scope.now()));
        }

        void giveUp() {
            scope.afterUnlock(runner.abandon(this));
            validations.remove(this);
            // Closing a connection that does not answer may hang too, and must not keep its room for long.
            failed(SupplyPolicy.patience(0, nanos(scope.settings().openTimeout())));
        }

        private void failed(long closeTimeoutNanos) {
            confirmedAt = scope.now() - nanos(scope.settings().keepalive());
            slot.markRetiring(CloseReason.DEAD);
            remove(slot, closeTimeoutNanos);
            backoff.setInDoubt(true);
            foundDead++;
            // The others may have died with it, and later borrowers should not find that out one by one.
            suspectAll();
            validate(FactoryRunner.MOST_THREADS / 2 - validations.size());
        }

        private void passed() {
            if (slot.has(Slot.RETIRING)) {
                remove(slot);
                return;
            }
            // Clear the flag even if it was set again during this validation. Otherwise frequent discards would
            // revalidate the connection forever.
            slot.unflag(Slot.NEEDS_VALIDATION);
            slot.distrusted = false;
            foundDead = 0;
            confirmedAt = canValidate ? scope.now() : confirmedAt;
            usualValidation = SupplyPolicy.usualCall(
                    usualValidation,
                    scope.now() - startedAt,
                    nanos(scope.settings().openTimeout()));
            if (whenVerified != null) {
                scope.afterUnlock(whenVerified);
                whenVerified = null;
            }
            housekeeper.validated(slot, scope.now());
            offerFresh(slot);
        }
    }

    private final class Close extends FactoryCall<Boolean> {
        private final Slot<C> slot;

        Close(Slot<C> slot, long timeoutNanos) {
            super(scope.now(), 0, timeoutNanos);
            this.slot = slot;
        }

        void start() {
            scope.afterUnlock(() -> runner.close(this));
        }

        @Override
        Boolean call() throws Exception {
            if (slot.beginClose()) {
                factory.close(slot.connection);
            }
            return true;
        }

        @Override
        boolean runsWhenAbandoned() {
            return true;
        }

        @Override
        void report(@Nullable Boolean closed, @Nullable Throwable failure) {
            scope.update(() -> closes.remove(this));
            if (failure != null) {
                events.factoryFailed("close", failure);
            }
        }

        void giveUp() {
            scope.afterUnlock(runner.abandon(this));
            closes.remove(this);
        }
    }
}
