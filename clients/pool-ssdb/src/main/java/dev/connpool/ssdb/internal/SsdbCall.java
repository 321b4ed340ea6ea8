package dev.connpool.ssdb.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.connpool.client.ConnectionLostException;
import dev.connpool.client.PipelinedCall;
import dev.connpool.core.CallObserver;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolTimeoutException;
import dev.connpool.core.PoolUnavailableException;
import dev.connpool.ssdb.SsdbException;
import dev.connpool.ssdb.internal.protocol.ReplyShape;
import dev.connpool.ssdb.internal.protocol.Request;
import dev.connpool.ssdb.internal.protocol.RequestChannel;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;

/**
 * One call, which is one round trip or a few. They share one {@code max-wait} and one {@code network-timeout}, which are
 * counted apart so that a slow borrow never leaves a write too little time for its reply. After a round trip has failed, the
 * first of these that applies decides:
 *
 * <ol>
 *   <li>It may have changed something, the thread is interrupted, or the time is used up: the call fails.
 *   <li>The connection was lost, or one of several masters is silent: again, a limited number of times.
 *   <li>It went to the replicas: again, on the masters.
 *   <li>Otherwise the call fails.
 * </ol>
 */
public final class SsdbCall {
    private final Servers servers;
    private final String operation;
    private final CallObserver.Call observation;
    private ServerGroup group;
    private String server = "";
    private long waited;
    private long lostOnNetwork;
    private int resends;

    /** Once it is set, every failure leaves the outcome unknown. */
    private boolean writeSent;

    /** A call that is yet to be sent. One that is {@code staleAllowed} must only read. */
    public SsdbCall(Servers servers, String operation, boolean staleAllowed, CallObserver.Call observation) {
        this.servers = servers;
        this.operation = operation;
        this.observation = observation;
        this.group = staleAllowed ? servers.forStaleRead() : servers.masters;
        goesTo(group.name());
    }

    /** Runs one command, and returns the blocks of its reply. */
    public List<byte[]> send(Request request) {
        boolean small = servers.largeValues.isSmall(request);
        if (small) {
            // It may be written after an interrupt has ended the call, when the caller is free to reuse its arrays.
            request.blocks().replaceAll(byte[]::clone);
        }
        List<byte[]> reply = run(List.of(request), small).get(0);
        servers.largeValues.learn(request, reply);
        return reply;
    }

    /** Runs the commands in order, on a connection that no other call shares. */
    public List<List<byte[]>> sendAll(List<Request> requests) {
        return run(requests, false);
    }

    /** The server of the last attempt. */
    public String server() {
        return server;
    }

    private List<List<byte[]>> run(List<Request> commands, boolean small) {
        // Only a new interrupt ends the call. Otherwise clean-up code could never learn whether its write was applied.
        boolean interruptedEarlier = Thread.interrupted();
        try {
            RequestChannel channel = requests -> requests.isEmpty() ? List.of() : exchange(requests, small);
            return commands.size() == 1 ? List.of(channel.ask(commands.get(0))) : channel.ask(commands);
        } catch (IOException e) {
            throw failure(e);
        } finally {
            if (interruptedEarlier) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private List<List<byte[]>> exchange(List<Request> requests, boolean small) throws IOException {
        long bytes = small ? Request.sizeOfAll(requests) : PipelinedCall.ALONE;
        boolean writes = !Request.areReads(requests);
        while (true) {
            if (Thread.currentThread().isInterrupted()) {
                throw new InterruptedIOException("the thread was interrupted");
            }
            // A read waits only briefly if another server could answer. A large one may be slow on any master.
            boolean shortTimeout = isOnReplicas() || (small && !writes && group.size() > 1 && resends == 0);
            try {
                return attempt(new RoundTrip(requests, bytes, writes, shortTimeout, lostOnNetwork));
            } catch (PoolException e) {
                if (isOnReplicas() && (e instanceof PoolUnavailableException || e instanceof PoolTimeoutException)) {
                    turnToMasters();
                } else {
                    throw writeSent ? failure(e) : e;
                }
            } catch (IOException e) {
                if (!prepareRetry(e, writes)) {
                    throw e;
                }
            }
        }
    }

    private List<List<byte[]>> attempt(RoundTrip trip) throws IOException {
        long maxWait = NANOSECONDS.convert(servers.settings().maxWait());
        long timeout = Math.min(servers.watchdog.limit(trip.shortTimeout), networkTimeLeft());
        long start = servers.scheduler.nanoTime();
        try {
            // Given zero, a pool still waits for an open. So only a configured zero is passed on.
            group.run(trip, Math.max(Math.min(1, maxWait), maxWait - waited), Duration.ofNanos(timeout));
            waited += trip.sentAt() - start;
            writeSent |= trip.writes;
            for (int i = 0; i < trip.requests.size(); i++) {
                ReplyShape.check(trip.requests.get(i), trip.replies.get(i));
            }
            return trip.replies;
        } catch (PoolException e) {
            waited += servers.scheduler.nanoTime() - start;
            throw e;
        } catch (ExecutionException e) {
            waited += trip.sentAt() - start;
            lostOnNetwork += Math.max(1, servers.scheduler.nanoTime() - trip.sentAt());
            writeSent |= trip.writes && !(e.getCause() instanceof ResendException);
            throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
        } finally {
            String reached = trip.server;
            goesTo(reached != null ? reached : server);
        }
    }

    private boolean prepareRetry(IOException failure, boolean writes) {
        if (Thread.currentThread().isInterrupted() || networkTimeLeft() <= 0) {
            return false;
        }
        if (failure instanceof ResendException || writes) {
            return failure instanceof ResendException;
        }
        boolean several = group.size() > 1;
        boolean silentMaster = failure instanceof SocketTimeoutException && several && !isOnReplicas();
        // A server that goes down may close its connections one by one, and a call can meet each of them.
        int allowed = several ? servers.settings().maxActive() + group.size() - 1 : 1;
        if ((failure instanceof ConnectionLostException || silentMaster) && resends++ < allowed) {
            return true;
        }
        return isOnReplicas() && turnToMasters();
    }

    private boolean turnToMasters() {
        group = servers.masters;
        resends = 0;
        goesTo(group.name());
        return true;
    }

    private long networkTimeLeft() {
        return servers.watchdog.limit(false) - lostOnNetwork;
    }

    private SsdbException failure(Exception cause) {
        String outcome = writeSent ? "; it may or may not have been applied" : "";
        return new SsdbException(
                "SSDB " + operation + " on " + server + " failed: " + cause + outcome, cause, writeSent);
    }

    @SuppressWarnings("ReferenceEquality") // There is one object for each group.
    private boolean isOnReplicas() {
        return group != servers.masters;
    }

    private void goesTo(String next) {
        if (!next.equals(server)) {
            server = next;
            observation.server(next);
        }
    }
}
