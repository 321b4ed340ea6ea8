package dev.connpool.autoconfigure.actuate;

import dev.connpool.autoconfigure.Pools;
import dev.connpool.core.PoolOwner;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The health of all pools, from what they last observed: it borrows nothing and does no I/O. A
 * saturated pool is up, since a restart would only add to its server's load.
 */
record PoolHealth(String status, Map<String, Object> details) {

    static PoolHealth of(Pools pools) {
        boolean allUp = true;
        Map<String, Object> details = new LinkedHashMap<>();
        for (Map.Entry<String, PoolOwner> entry : pools.all().entrySet()) {
            boolean up = entry.getValue().isAvailable();
            allUp &= up;
            details.put(entry.getKey(), PoolReports.brief(entry.getValue(), up));
        }
        return new PoolHealth(PoolReports.status(allUp), details);
    }
}
