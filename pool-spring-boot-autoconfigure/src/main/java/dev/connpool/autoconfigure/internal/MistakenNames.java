package dev.connpool.autoconfigure.internal;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * On a setter of {@code ClientProperties}: the keys that people write for this setting out of habit. Ignoring one could
 * dial the wrong server, so it stops start-up with "did you mean".
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
public @interface MistakenNames {

    /** Whole keys, such as {@code pool.ssdb.host}. */
    String[] value();
}
