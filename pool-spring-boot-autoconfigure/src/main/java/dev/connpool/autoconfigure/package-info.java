/**
 * Spring Boot auto-configuration: binds {@code pool.*}, and creates and drains the pool beans. Start at {@link
 * dev.connpool.autoconfigure.PoolAutoConfiguration}, whose beans do three jobs:
 *
 * <ul>
 *   <li><b>Settings.</b> Boot binds the properties classes, and {@code PoolSettingsBinder} lays one pool's settings over
 *       the shared ones. {@code SettingsValidator} compares what was written with the {@code KnownKeys}, and {@code
 *       FailureReports} names the lines at fault.
 *   <li><b>Beans.</b> {@code FactoryPoolRegistrar} defines a pool for each connection factory. {@code PoolBeans} follows
 *       the pools that a context creates, and {@code Pools} lists them by name.
 *   <li><b>Lifecycle.</b> {@code PoolLifecycle} starts, stops and drains the pools, and {@code RefreshListener} applies
 *       changed settings.
 * </ul>
 *
 * <p>A <i>section</i> is the prefix of one pool's keys, such as {@code pool.fastdfs} or {@code pool.instances.orders}.
 */
@NullMarked
package dev.connpool.autoconfigure;

import org.jspecify.annotations.NullMarked;
