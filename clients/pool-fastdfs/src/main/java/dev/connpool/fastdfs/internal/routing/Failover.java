package dev.connpool.fastdfs.internal.routing;

import dev.connpool.client.ConnectionLostException;
import dev.connpool.core.Lease;
import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.internal.protocol.Connections;
import dev.connpool.fastdfs.internal.protocol.ErrorStatusException;
import dev.connpool.fastdfs.internal.protocol.Exchange;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import dev.connpool.fastdfs.internal.routing.Plan.Step;
import dev.connpool.fastdfs.internal.routing.Plan.Wait;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The retry loop of one call. It asks its {@link Plan} where to try, borrows a connection there and makes an attempt,
 * until one is done or the plan throws. The attempts share one {@code max-wait}.
 *
 * @param <X> the exception of a call that has failed for good
 */
public final class Failover<X extends Exception> {
    private static final long START_UP_PAUSE = TimeUnit.SECONDS.toNanos(1);

    private final Connections connections;
    private final OperationContext call;
    private final Plan<X> plan;
    private final Failures failures;
    private Step step = Step.inOrder(List.of(), Wait.NEVER);
    private long waited;

    Failover(Connections connections, OperationContext call, Plan<X> plan) {
        this.connections = connections;
        this.call = call;
        this.plan = plan;
        this.failures = new Failures(connections, call);
    }

    /** Runs an exchange that is safe to repeat. */
    public <T> T ask(Exchange<FastDfsConnection, T> question) throws X {
        return run(loan -> question.run(loan.connection()));
    }

    /** Makes attempts until one returns its value. An {@link IOException} counts against the server. */
    public <T> T run(Exchange<Loan, T> attempt) throws X {
        while (true) {
            Loan loan = next();
            try {
                return attempt.run(loan);
            } catch (IOException e) {
                failed(loan, e);
            } finally {
                loan.close();
            }
        }
    }

    /** The connection for the next attempt. A transfer that outlives its call closes it, or reports it as failed. */
    public Loan next() throws X {
        while (true) {
            step = plan.next(failures);
            Loan loan = borrow();
            if (loan != null && isAccepted(loan)) {
                return loan;
            }
        }
    }

    /** Ends a loan whose attempt, or whose transfer after it, has failed. */
    public void failed(Loan loan, IOException cause) {
        loan.closeAfter(cause);
        if (cause instanceof SocketTimeoutException) {
            connections.pools.eject(loan.route().address());
        }
        boolean mayBeStarting = !loan.route().isActive() || step.waits() == Wait.ALWAYS;
        if (mayBeStarting && ErrorStatusException.is(cause, ErrorStatusException.NO_SPACE)) {
            // A storage has no space until it has measured its disk, which it does once it has joined a tracker.
            connections.scheduler.parkUntil(connections.scheduler.nanoTime() + START_UP_PAUSE);
            String reason = "it reports no space, and may not have measured its disk since it started";
            failures.add(loan.route(), new ConnectionLostException(reason, cause), step);
        } else {
            failures.add(loan.route(), cause, step);
        }
    }

    /** A transfer has made progress, so a later failure gets all its tries and all of {@code max-wait} again. */
    public void progressed() {
        failures.forgetLostConnections();
        waited = 0;
    }

    /** The exception for a failure that no further attempt can make up for. */
    public FastDfsException giveUp(IOException cause, String remark) {
        return failures.toException(cause, remark);
    }

    /** Null if the step's servers gave no connection, which is then among the failures. */
    private @Nullable Loan borrow() {
        List<ServerAddress> servers = Route.addresses(step.routes());
        long start = connections.scheduler.nanoTime();
        try {
            Lease<FastDfsConnection> lease = servers.size() > 1 || step.waits() == Wait.ALWAYS
                    ? connections.acquire(servers, step.policy(), waited)
                    : connections.acquireIfUp(servers.get(0), step.waits() == Wait.WHILE_BUSY, waited);
            waited += connections.scheduler.nanoTime() - start;
            Route route = step.routes().get(servers.indexOf(lease.get().address()));
            call.goesTo(route.address());
            return new Loan(lease, route, call.operation);
        } catch (IOException e) {
            // A frozen server can use up all of max-wait, and the next may need time to open a connection.
            waited = 0;
            step.routes().forEach(route -> failures.add(route, e, step));
            return null;
        }
    }

    private boolean isAccepted(Loan loan) {
        try {
            if (!loan.route().isActive()) {
                checkNotStopping(loan.connection());
            }
            loan.connection().socket().useShortTimeout(step.shortTimeout());
            plan.check(loan);
            return true;
        } catch (IOException e) {
            failed(loan, e);
            return false;
        } catch (RuntimeException | Error e) {
            loan.close();
            throw e;
        }
    }

    /** A storage that is stopping leaves the tracker first, and then keeps its connections open in silence. */
    private void checkNotStopping(FastDfsConnection connection) throws IOException {
        try {
            connection.useShortTimeout().ping();
        } catch (SocketTimeoutException e) {
            connections.pools.eject(connection.address());
            throw new ConnectionLostException(OperationContext.describe(e), e);
        }
    }
}
