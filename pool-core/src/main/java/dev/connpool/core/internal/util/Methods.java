package dev.connpool.core.internal.util;

/** Reflection on a user's class. */
public final class Methods {
    private Methods() {}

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
