package dev.connpool.core.internal.client;

import dev.connpool.core.internal.util.Methods;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;

/** What every proxy here does with a {@link Method}. */
final class Invocations {
    private Invocations() {}

    /** Calls the method, and throws what it throws. */
    static @Nullable Object invoke(Object target, Method method, Object @Nullable [] arguments) throws Throwable {
        try {
            return Methods.invoke(target, method, arguments);
        } catch (InvocationTargetException wrapped) {
            throw wrapped.getTargetException();
        }
    }

    /** Answers {@code equals}, {@code hashCode} or {@code toString}, without a connection. */
    @SuppressWarnings("ReferenceEquality")
    static Object answerByIdentity(Object proxy, Method method, Object @Nullable [] arguments, String description) {
        return switch (method.getName()) {
            case "equals" -> arguments != null && proxy == arguments[0];
            case "hashCode" -> System.identityHashCode(proxy);
            default -> description;
        };
    }

    /** A client may throw one exception object twice, which cannot suppress itself. */
    @SuppressWarnings("ReferenceEquality")
    static Throwable withSuppressed(Throwable failure, Throwable other) {
        if (failure != other) {
            failure.addSuppressed(other);
        }
        return failure;
    }
}
