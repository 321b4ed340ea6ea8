package dev.connpool.autoconfigure.web;

import java.lang.reflect.Method;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.method.ControllerAdviceBean;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.DispatchExceptionHandler;
import org.springframework.web.reactive.HandlerAdapter;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.util.DisconnectedClientHelper;
import reactor.core.publisher.Mono;

/**
 * Keeps WebFlux from reporting success when a server has hung up on a pooled connection.
 *
 * <p>If an {@code @ExceptionHandler} throws a failure that is caused by an {@code EOFException} or a broken pipe, WebFlux
 * takes its own caller for gone and drops the failure. No filter or {@code WebExceptionHandler} sees that. Only around
 * the adapter that calls the controller does it show, as a missing result.
 */
final class DroppedFailureAdapter implements HandlerAdapter, Ordered {
    private static final Log LOG = LogFactory.getLog(DroppedFailureAdapter.class);

    private final Supplier<List<HandlerAdapter>> others;
    private final Supplier<List<Class<?>>> advices;

    DroppedFailureAdapter(ApplicationContext context) {
        others = SingletonSupplier.of(() -> context.getBeanProvider(HandlerAdapter.class)
                .orderedStream()
                .filter(adapter -> !(adapter instanceof DroppedFailureAdapter))
                .toList());
        advices = SingletonSupplier.of(() -> ControllerAdviceBean.findAnnotatedBeans(context).stream()
                .<Class<?>>map(ControllerAdviceBean::getBeanType)
                .toList());
    }

    /** Just before Spring's own adapters, which have no order. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE - 1;
    }

    @Override
    public boolean supports(Object handler) {
        return handler instanceof HandlerMethod;
    }

    @Override
    public Mono<HandlerResult> handle(ServerWebExchange exchange, Object handler) {
        for (HandlerAdapter adapter : others.get()) {
            if (adapter.supports(handler)) {
                return adapter.handle(exchange, handler)
                        .doOnNext(DroppedFailureAdapter::watchLaterFailures)
                        .switchIfEmpty(Mono.fromRunnable(
                                () -> afterNoResult(exchange.getResponse(), (HandlerMethod) handler)));
            }
        }
        return Mono.error(new IllegalStateException("No HandlerAdapter: " + handler));
    }

    /** The failure of a returned {@code Mono} passes through here, so it is known. */
    private static void watchLaterFailures(HandlerResult result) {
        DispatchExceptionHandler handlers = result.getExceptionHandler();
        if (handlers != null) {
            result.setExceptionHandler((exchange, failure) -> handlers.handleError(exchange, failure)
                    .switchIfEmpty(Mono.fromRunnable(() -> {
                        if (DisconnectedClientHelper.isClientDisconnectedException(failure)
                                && isUnanswered(exchange.getResponse())) {
                            answer(exchange.getResponse(), failure);
                        }
                    })));
        }
    }

    /** What the method itself throws is never seen. But the only other cause of no result is a method that has answered. */
    private void afterNoResult(ServerHttpResponse response, HandlerMethod controller) {
        if (isUnanswered(response)
                && !mayAnswer(controller.getMethod(), controller.getBeanType(), response)
                && Stream.concat(Stream.of(controller.getBeanType()), advices.get().stream())
                        .noneMatch(type -> hasHandlerThatMayAnswer(type, response))) {
            answer(response, null);
        }
    }

    private static boolean hasHandlerThatMayAnswer(Class<?> type, ServerHttpResponse response) {
        return Stream.of(ReflectionUtils.getUniqueDeclaredMethods(ClassUtils.getUserClass(type)))
                .filter(method -> AnnotatedElementUtils.hasAnnotation(method, ExceptionHandler.class))
                .anyMatch(method -> !returnsMonoOfValue(method, type) && mayAnswer(method, type, response));
    }

    /** As Boot's handler for problem details does, which takes the exchange and always gives a result. */
    private static boolean returnsMonoOfValue(Method method, Class<?> owner) {
        ResolvableType result = ResolvableType.forMethodReturnType(method, owner);
        return result.toClass() == Mono.class && result.resolveGeneric() != Void.class;
    }

    /** Spring's rule: a method has answered if it gives no value, and either declares a status or takes the response. */
    private static boolean mayAnswer(Method method, Class<?> owner, ServerHttpResponse response) {
        ResponseStatus declared = AnnotatedElementUtils.findMergedAnnotation(method, ResponseStatus.class);
        if (declared == null) {
            declared = AnnotatedElementUtils.findMergedAnnotation(owner, ResponseStatus.class);
        }
        return (declared != null && declared.code().isSameCodeAs(status(response)))
                || Stream.of(method.getParameterTypes())
                        .anyMatch(type -> ServerWebExchange.class.isAssignableFrom(type)
                                || ServerHttpResponse.class.isAssignableFrom(type));
    }

    private static boolean isUnanswered(ServerHttpResponse response) {
        return !response.isCommitted()
                && response.getHeaders().getContentType() == null
                && status(response).is2xxSuccessful();
    }

    private static HttpStatusCode status(ServerHttpResponse response) {
        HttpStatusCode status = response.getStatusCode();
        return status == null ? HttpStatus.OK : status;
    }

    private static void answer(ServerHttpResponse response, @Nullable Throwable failure) {
        LOG.warn("Answering 500, since the request failed on a lost connection", failure);
        response.setStatusCode(HttpStatus.INTERNAL_SERVER_ERROR);
    }
}
