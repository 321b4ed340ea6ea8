package dev.connpool.client;

import dev.connpool.core.CallObserver;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Shows a client's calls to its observer.
 *
 * @param client the client's name
 * @param observer who watches
 */
public record Observations(String client, CallObserver observer) {

    /** Runs the work as one observed call. The work names the server once it knows it. */
    public <T extends @Nullable Object> T observe(String operation, Function<CallObserver.Call, T> work) {
        try (CallObserver.Call call = observer.start(client, operation)) {
            try {
                return work.apply(call);
            } catch (Throwable e) {
                call.failed(e);
                throw e;
            }
        }
    }
}
