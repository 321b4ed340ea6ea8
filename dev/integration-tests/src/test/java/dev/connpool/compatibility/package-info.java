/**
 * Programs written from the manual of release 0.2.0, which must keep compiling and running. Change one only for a break
 * whose upgrade step is in the changelog.
 */
package dev.connpool.compatibility;
