package dev.connpool.autoconfigure.web;

import dev.connpool.autoconfigure.internal.ConditionalOnPoolProperty;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpStatusCode;
import org.springframework.web.context.request.async.AsyncRequestNotUsableException;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.handler.MappedInterceptor;
import org.springframework.web.util.DisconnectedClientHelper;

/**
 * Keeps Spring MVC from reporting success when a server has hung up on a pooled connection.
 *
 * <p>MVC takes any failure that is caused by an {@code EOFException} or a broken pipe to mean that its own caller has
 * gone. It then drops the failure and leaves the status at 200, although the caller is still waiting.
 */
@AutoConfiguration
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
@ConditionalOnClass(name = "org.springframework.web.servlet.DispatcherServlet")
@ConditionalOnPoolProperty(value = "pool.web.guard-status", matchIfMissing = true)
public final class LostConnectionAutoConfiguration {

    @Bean
    MappedInterceptor poolDroppedFailureInterceptor() {
        return new MappedInterceptor(null, new DroppedFailureInterceptor());
    }

    private static final class DroppedFailureInterceptor implements HandlerInterceptor {
        private static final Log LOG = LogFactory.getLog(LostConnectionAutoConfiguration.class);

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
}
