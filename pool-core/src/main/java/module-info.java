/** The pool. It knows no protocol and no framework. */
module dev.connpool.core {
    requires static org.jspecify;
    requires java.management;

    exports dev.connpool.core;
}
