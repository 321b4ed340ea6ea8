package dev.connpool.core.internal.util;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import org.jspecify.annotations.Nullable;

/** Reflection on a user's class. */
public final class Methods {
    private Methods() {}

    /** Calls a method of a user's interface, even of one that is not public. */
    public static @Nullable Object invoke(Object target, Method method, Object @Nullable [] arguments)
            throws InvocationTargetException {
        Class<?> type = method.getDeclaringClass();
        if (!Modifier.isPublic(type.getModifiers())) {
            method.trySetAccessible(); // If the module refuses, the call below fails.
        }
        try {
            return method.invoke(target, arguments);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(
                    "The pool cannot call %s. Add 'opens %s to dev.connpool.core;' to the module-info.java of %s"
                            .formatted(type.getName(), type.getPackageName(), type.getModule()),
                    e);
        }
    }

    /** Whether an object has its own version of a public method that {@code base} declares. */
    public static boolean isOverridden(Object object, Class<?> base, String name, Class<?>... parameters) {
        try {
            return object.getClass().getMethod(name, parameters).getDeclaringClass() != base;
        } catch (NoSuchMethodException | LinkageError hidden) {
            // In a native image, or with an optional dependency missing. Calling the method is right either way.
            return true;
        }
    }
}
