package dev.connpool.core.internal.client;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What every proxy here does with a {@link Method}. */
final class Invocations {
    private Invocations() {}

    /** Calls a method of a user's interface, even of one that is not public, and throws what it throws. */
    static @Nullable Object invoke(Object target, Method method, Object @Nullable [] arguments) throws Exception {
        Class<?> type = method.getDeclaringClass();
        if (!Modifier.isPublic(type.getModifiers())) {
            method.trySetAccessible(); // If the module refuses, the call below fails.
        }
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException wrapped) {
            throw Invocations.<Exception>rethrow(wrapped.getTargetException());
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(
                    "The pool cannot call %s. Add 'opens %s to dev.connpool.core;' to the module-info.java of %s"
                            .formatted(type.getName(), type.getPackageName(), type.getModule()),
                    e);
        }
    }

    /** The cast is erased, so an {@code Error} passes as well. */
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    private static <E extends Throwable> E rethrow(Throwable failure) throws E {
        throw (E) failure;
    }

    /** Answers {@code equals}, {@code hashCode} or {@code toString}, without a connection. */
    @SuppressWarnings("ReferenceEquality")
    static Object answerByIdentity(
            Object proxy, Method method, Object @Nullable [] arguments, Supplier<String> description) {
        return switch (method.getName()) {
            case "equals" -> arguments != null && proxy == arguments[0];
            case "hashCode" -> System.identityHashCode(proxy);
            default -> description.get();
        };
    }
}
