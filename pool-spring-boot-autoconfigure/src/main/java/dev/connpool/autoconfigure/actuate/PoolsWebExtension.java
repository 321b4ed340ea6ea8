package dev.connpool.autoconfigure.actuate;

import java.util.Map;
import java.util.NoSuchElementException;
import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.EndpointWebExtension;
import org.springframework.core.io.ClassPathResource;
import org.springframework.lang.Nullable;
import org.springframework.util.MimeType;

/** What HTTP adds to {@link PoolsEndpoint}: the page for browsers, and a status for each failure. */
@EndpointWebExtension(endpoint = PoolsEndpoint.class)
class PoolsWebExtension {

    private final PoolsEndpoint endpoint;

    PoolsWebExtension(PoolsEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    @ReadOperation(produces = "text/html")
    public WebEndpointResponse<Object> page() {
        return file("pools.html", "text/html");
    }

    /**
     * The page's script and style are not inline, which a content security policy may forbid. They come from the page's own
     * path, so they are found, and guarded, wherever that is mapped.
     */
    @ReadOperation
    public WebEndpointResponse<Object> pools(@Nullable String part) {
        if (part == null) {
            return answer(endpoint::pools);
        }
        return switch (part) {
            case "script" -> file("pools.js", "text/javascript");
            case "style" -> file("pools.css", "text/css");
            default -> error(WebEndpointResponse.STATUS_NOT_FOUND, "The page has no such part");
        };
    }

    @ReadOperation
    public WebEndpointResponse<Object> pool(@Selector String name) {
        return answer(() -> endpoint.pool(name));
    }

    @WriteOperation
    public WebEndpointResponse<Object> resize(
            @Selector String name, @Nullable String maxActive, @Nullable String maxWait) {
        return answer(() -> endpoint.resize(name, maxActive, maxWait));
    }

    @DeleteOperation
    public WebEndpointResponse<Object> evict(@Selector String name) {
        return answer(() -> endpoint.evict(name));
    }

    private static WebEndpointResponse<Object> file(String name, String type) {
        return new WebEndpointResponse<>(
                new ClassPathResource(name, PoolsWebExtension.class), MimeType.valueOf(type + ";charset=UTF-8"));
    }

    private static WebEndpointResponse<Object> answer(Supplier<Object> operation) {
        try {
            return new WebEndpointResponse<>(operation.get());
        } catch (NoSuchElementException e) {
            return error(WebEndpointResponse.STATUS_NOT_FOUND, String.valueOf(e.getMessage()));
        } catch (IllegalArgumentException e) {
            return error(WebEndpointResponse.STATUS_BAD_REQUEST, String.valueOf(e.getMessage()));
        }
    }

    static WebEndpointResponse<Object> error(int status, String message) {
        return new WebEndpointResponse<>(Map.of("error", message), status);
    }
}
