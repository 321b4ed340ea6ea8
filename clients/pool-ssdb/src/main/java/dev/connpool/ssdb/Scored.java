package dev.connpool.ssdb;

/**
 * A member of a sorted set with its score.
 *
 * @param <K> the type of the member
 * @param member the member
 * @param score its score
 */
public record Scored<K>(K member, long score) {}
