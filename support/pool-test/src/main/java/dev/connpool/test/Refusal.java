package dev.connpool.test;

/** Ends a FastDFS request with a status other than 0. The statuses are Linux error numbers. */
final class Refusal extends Exception {
    static final int NOT_FOUND = 2;
    static final int IO_ERROR = 5;
    static final int EXISTS = 17;
    static final int INVALID = 22;
    static final int NO_SPACE = 28;

    private static final long serialVersionUID = 1;

    final int status;

    Refusal(int status) {
        super("status " + status, null, false, false);
        this.status = status;
    }

    static void unless(boolean condition, int status) throws Refusal {
        if (!condition) {
            throw new Refusal(status);
        }
    }

    static void validate(boolean condition) throws Refusal {
        unless(condition, INVALID);
    }
}
