package dev.connpool.autoconfigure.web;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatusCode;
import org.springframework.web.context.request.async.AsyncRequestNotUsableException;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.util.DisconnectedClientHelper;

/** Sets the status of a request whose failure Spring MVC has dropped. See {@link LostConnectionAutoConfiguration}. */
final class DroppedFailureInterceptor implements HandlerInterceptor {
    private static final Log LOG = LogFactory.getLog(DroppedFailureInterceptor.class);

    @Override
    public void afterCompletion(
            HttpServletRequest request, HttpServletResponse response, Object handler, @Nullable Exception thrown) {
        if (request.getAttribute(DispatcherServlet.EXCEPTION_ATTRIBUTE) instanceof Exception failure
                && DisconnectedClientHelper.isClientDisconnectedException(failure)
                // This one does come from the caller's connection, and forbids any use of the response.
                && !(failure instanceof AsyncRequestNotUsableException)
                && isUnanswered(response)) {
            LOG.warn("Answering 500, since the request failed on a lost connection", failure);
            response.setStatus(HttpServletResponse.SC_INTERNAL_SERVER_ERROR);
        }
    }

    private static boolean isUnanswered(HttpServletResponse response) {
        return !response.isCommitted()
                && response.getContentType() == null
                && HttpStatusCode.valueOf(response.getStatus()).is2xxSuccessful();
    }
}
