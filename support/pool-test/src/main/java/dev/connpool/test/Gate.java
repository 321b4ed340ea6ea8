package dev.connpool.test;

/** Holds threads back while it is shut. */
final class Gate {
    private volatile boolean shut;

    void shut() {
        shut = true;
    }

    synchronized void open() {
        shut = false;
        notifyAll();
    }

    void pass() throws InterruptedException {
        if (shut) {
            synchronized (this) {
                while (shut) {
                    wait();
                }
            }
        }
    }
}
