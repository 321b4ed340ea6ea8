package dev.connpool.autoconfigure;

import dev.connpool.core.BalancedPool;
import java.util.List;

/** The settings under {@code pool.instances.<name>}: those of any pool, and those of a pool over several servers. */
public final class InstanceProperties extends PoolSettingsProperties {

    /** The host:port of each server, for a ConnectionFactoryProvider bean. */
    private List<String> servers = List.of();

    /** How one of the servers is chosen. */
    private BalancedPool.Policy policy = BalancedPool.Policy.LEAST_LOADED;

    public List<String> getServers() {
        return servers;
    }

    public void setServers(List<String> servers) {
        this.servers = servers;
    }

    public BalancedPool.Policy getPolicy() {
        return policy;
    }

    public void setPolicy(BalancedPool.Policy policy) {
        this.policy = policy;
    }
}
