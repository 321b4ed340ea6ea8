package dev.connpool.ssdb.internal;

import dev.connpool.client.Attempts;
import dev.connpool.client.Borrowed;
import dev.connpool.client.ConnectionLostException;
import dev.connpool.client.Exchange;
import dev.connpool.core.CallObserver;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolTimeoutException;
import dev.connpool.core.PoolUnavailableException;
import dev.connpool.ssdb.SsdbException;
import dev.connpool.ssdb.internal.pipeline.DisplacedException;
import dev.connpool.ssdb.internal.pipeline.LargeValues;
import dev.connpool.ssdb.internal.pipeline.PendingCommand;
import dev.connpool.ssdb.internal.protocol.ReplyShape;
import dev.connpool.ssdb.internal.protocol.Request;
import dev.connpool.ssdb.internal.protocol.RequestChannel;
import dev.connpool.ssdb.internal.protocol.SsdbConnection;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One call, with its retries. A read that may be stale tries the replicas and then the masters; any other call has only
 * the masters. Within a group, the pool chooses the server.
 *
 * <p>A read whose connection is lost is sent again. A write is never sent twice; instead its connection is tested first,
 * which finds the ones that a restart has closed.
 */
public final class SsdbCall extends Attempts<SsdbConnection, SsdbException> {
    private final Servers servers;
    private final String operation;
    private final boolean staleAllowed;
    private final CallObserver.Call observation;

    private ServerGroup group;
    private String server = "";
    private boolean readOnly;
    private boolean small;
    private boolean sent;
    private boolean writeSent;
    private int resends;
    private boolean timedOutEarly;
    private boolean interruptedEarlier;
    private boolean restoreInterrupt;

    /** A call that is yet to be sent. */
    public SsdbCall(Servers servers, String operation, boolean staleAllowed, CallObserver.Call observation) {
        super(servers.newDeadline());
        this.servers = servers;
        this.operation = operation;
        this.staleAllowed = staleAllowed;
        this.observation = observation;
        this.group = servers.masters;
    }

    /** Runs one command, and returns the blocks of its reply. */
    public List<byte[]> send(Request request) {
        readOnly = request.spec().readOnly();
        small = servers.largeValues.isSmall(request);
        List<byte[]> reply = call(channel -> channel.ask(request));
        servers.largeValues.learn(request, reply);
        return reply;
    }

    /** Runs the commands in order on a connection of their own. */
    public List<List<byte[]>> sendAll(List<Request> requests) {
        readOnly = areReads(requests);
        return call(channel -> channel.ask(requests));
    }

    /** The server of the last attempt. */
    public String server() {
        return server;
    }

    private <T> T call(Exchange<RequestChannel, T> work) {
        interruptedEarlier = Thread.currentThread().isInterrupted();
        start();
        try {
            while (true) {
                try {
                    return attempt(work);
                } catch (IOException e) {
                    failed(e);
                }
            }
        } finally {
            if (restoreInterrupt) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private <T> T attempt(Exchange<RequestChannel, T> work) throws IOException {
        sent = false;
        boolean share = group.enter(small, deadline());
        try {
            return share && !interruptedEarlier ? work.run(checked(this::exchangeShared)) : attemptAlone(work);
        } catch (PoolException e) {
            boolean mastersMayHelp =
                    isOnReplicas() && (e instanceof PoolUnavailableException || e instanceof PoolTimeoutException);
            // A write of several steps may be refused a connection after its first.
            if (mastersMayHelp || writeSent) {
                throw new IOException(e.getMessage(), e);
            }
            throw e;
        } finally {
            group.leave(small);
        }
    }

    private <T> T attemptAlone(Exchange<RequestChannel, T> work) throws IOException {
        try (Borrowed<SsdbConnection> borrowed = borrow()) {
            SsdbConnection connection = borrowed.connection();
            goesTo(connection.server());
            if (!readOnly || resends > 0) {
                connection.socket().checkNotStale();
            }
            connection.socket().useShortTimeout(usesShortTimeout());
            return work.run(checked(requests -> {
                markSent(requests);
                return connection.exchange(requests, deadline().networkNanosUsed());
            }));
        }
    }

    private List<List<byte[]>> exchangeShared(List<Request> requests) throws IOException {
        if (Request.sizeOfAll(requests) > LargeValues.MAX_SHARED_REQUEST) {
            // The further requests of a call of several steps can be far longer than its first.
            return attemptAlone(channel -> channel.exchange(requests));
        }
        PendingCommand command = new PendingCommand(requests, readOnly);
        try {
            return group.pipeliner().exchange(command, deadline(), usesShortTimeout());
        } finally {
            String sentTo = command.server();
            if (sentTo != null) {
                markSent(requests);
                goesTo(sentTo);
            }
        }
    }

    /** Adds the check for cut replies, and sends no empty batch. */
    private static RequestChannel checked(RequestChannel channel) {
        return requests -> {
            List<List<byte[]>> replies = requests.isEmpty() ? List.of() : channel.exchange(requests);
            for (int i = 0; i < requests.size(); i++) {
                ReplyShape.check(requests.get(i), replies.get(i));
            }
            return replies;
        };
    }

    private void markSent(List<Request> requests) {
        sent = true;
        // A pipeline may read before it sends its writes.
        writeSent |= !readOnly && !areReads(requests);
    }

    private static boolean areReads(List<Request> requests) {
        for (Request request : requests) {
            if (!request.spec().readOnly()) {
                return false;
            }
        }
        return true;
    }

    @Override
    protected Lease<SsdbConnection> acquire(Duration maxWait) {
        Lease<SsdbConnection> lease = group.acquire(maxWait);
        // Only a new interrupt ends the call. Otherwise clean-up code could never learn whether its write was applied.
        if (interruptedEarlier && !restoreInterrupt) {
            restoreInterrupt = Thread.interrupted();
        }
        return lease;
    }

    @Override
    protected boolean nextServer() {
        if (server.isEmpty()) {
            group = staleAllowed && readOnly ? servers.forStaleRead() : servers.masters;
        } else if (isOnReplicas()) {
            group = servers.masters;
            resends = 0;
        } else {
            return false;
        }
        goesTo(group.name());
        return true;
    }

    @Override
    protected boolean mayBeApplied(IOException failure) {
        return writeSent;
    }

    @Override
    protected Next decide(IOException failure, Next usual) {
        if (usual == Next.GIVE_UP || usual == Next.OUTCOME_UNKNOWN) {
            return usual;
        }
        if (failure instanceof DisplacedException) {
            return Next.SAME_SERVER;
        }
        if (failure instanceof SocketTimeoutException && usesShortTimeout()) {
            // The discard makes the pool validate that server, and fail over if it is frozen.
            timedOutEarly = true;
            return isOnReplicas() ? Next.NEXT_SERVER : Next.SAME_SERVER;
        }
        if (failure instanceof ConnectionLostException && group.size() > 1) {
            // A server that goes down may close its connections one by one, and a call can meet each of them.
            int allowed = group.pool().settings().maxActive() + group.size();
            return ++resends < allowed ? Next.SAME_SERVER : Next.NEXT_SERVER;
        }
        boolean resentEnough = sent && failure instanceof ConnectionLostException && ++resends > 1;
        return resentEnough ? Next.NEXT_SERVER : usual;
    }

    @Override
    protected SsdbException finalException(@Nullable IOException last, boolean outcomeUnknown) {
        String outcome = outcomeUnknown ? "; it may or may not have been applied" : "";
        return new SsdbException(
                "SSDB " + operation + " on " + server + " failed: " + last + outcome, last, outcomeUnknown);
    }

    /** A read waits only briefly if another server could answer. A large one may be slow on any master. */
    private boolean usesShortTimeout() {
        return isOnReplicas() || (readOnly && small && group.size() > 1 && !timedOutEarly);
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
