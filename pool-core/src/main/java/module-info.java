/** The pool. It knows no protocol and no framework. */
@SuppressWarnings("module") // The modules that get the utilities are built after this one.
module dev.connpool.core {
    requires static org.jspecify;
    requires java.management;

    exports dev.connpool.core;
    exports dev.connpool.core.internal.util to
            dev.connpool.jdbc;
}
