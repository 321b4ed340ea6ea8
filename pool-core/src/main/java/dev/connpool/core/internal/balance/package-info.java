/** The choice among several servers, shared by ConnPool's modules. Not for users: it changes without notice. */
@NullMarked
package dev.connpool.core.internal.balance;

import org.jspecify.annotations.NullMarked;
