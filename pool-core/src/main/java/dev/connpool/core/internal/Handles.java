package dev.connpool.core.internal;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** Finds a {@link VarHandle} without a checked exception, for a static field. */
final class Handles {
    private Handles() {}

    static VarHandle of(MethodHandles.Lookup owner, String field, Class<?> type) {
        try {
            return owner.findVarHandle(owner.lookupClass(), field, type);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(owner.lookupClass() + " has no field " + field, e);
        }
    }
}
