package dev.connpool.redis.internal;

import redis.clients.jedis.Connection;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.exceptions.JedisException;

/** The classic, single-threaded Jedis API on a borrowed connection. */
final class LeasedJedis extends Jedis {
    private int database;

    private LeasedJedis(Connection connection, int database) {
        super(connection);
        this.database = database;
    }

    /** Takes over a connection that has selected {@code database}. */
    static Jedis of(LeasedConnection connection, int database) {
        try {
            Jedis jedis = new LeasedJedis(connection, database);
            if (connection.getRedisProtocol() == RedisProtocol.RESP3) {
                JedisVersions.expectResp3(jedis);
            }
            return jedis;
        } catch (RuntimeException failure) {
            connection.close();
            throw failure;
        }
    }

    /** Jedis would say 0, and Spring Data would then send a SELECT on each borrow. */
    @Override
    public int getDB() {
        return database;
    }

    @Override
    public String select(int index) {
        String status = super.select(index);
        database = index;
        return status;
    }

    /** As on a JedisPool, an open pipeline is sent, and an open transaction is dropped. */
    @Override
    public void close() {
        ((LeasedConnection) connection).pinIfLeased();
        try {
            if (!isBroken()) {
                resetState();
            }
        } catch (JedisException failure) {
            connection.disconnect();
            throw failure;
        } finally {
            connection.close();
        }
    }
}
