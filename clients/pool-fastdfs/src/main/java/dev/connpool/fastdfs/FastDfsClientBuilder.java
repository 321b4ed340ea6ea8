package dev.connpool.fastdfs;

import static dev.connpool.client.Arguments.notNull;

import dev.connpool.client.ClientOptions;
import dev.connpool.core.CallObserver;
import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.Scheduler;
import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.internal.protocol.Connections;
import dev.connpool.fastdfs.internal.protocol.Names;
import dev.connpool.fastdfs.internal.protocol.Verifier;
import dev.connpool.fastdfs.internal.routing.AddressMap;
import dev.connpool.fastdfs.internal.routing.FileLocks;
import dev.connpool.fastdfs.internal.routing.Groups;
import dev.connpool.fastdfs.internal.routing.Router;
import dev.connpool.fastdfs.internal.routing.TopologyRefresher;
import dev.connpool.fastdfs.internal.routing.Trackers;
import dev.connpool.fastdfs.internal.transfer.Downloads;
import dev.connpool.fastdfs.internal.transfer.Spool;
import dev.connpool.fastdfs.internal.transfer.Updates;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The settings of a {@link FastDfsClient}. A bad value is an {@link IllegalArgumentException} that names it. */
public final class FastDfsClientBuilder {
    private static final int TRACKER_PORT = 22122;
    private static final long LARGEST_ARRAY = Integer.MAX_VALUE - 8;

    private final ClientOptions options = new ClientOptions("fastdfs");
    private List<ServerAddress> trackers = List.of(new ServerAddress("localhost", TRACKER_PORT));
    private Charset charset = StandardCharsets.UTF_8;
    private String secretKey = "";
    private String webUrl = "";
    private boolean urlHasGroup = true;
    private AddressMap addressMap = new AddressMap(Map.of());
    private boolean verify = true;
    private long maxInMemory = Math.min(Runtime.getRuntime().maxMemory() / 4, 1 << 30);
    private Path spoolDirectory = Path.of(System.getProperty("java.io.tmpdir"));
    private long maxSpool = 16L << 30;

    FastDfsClientBuilder() {}

    /** The name in messages and meter tags; {@code fastdfs} by default. */
    public FastDfsClientBuilder name(String name) {
        options.name(name);
        return this;
    }

    /** The trackers, each {@code host} or {@code host:port}; {@code localhost:22122} by default. */
    public FastDfsClientBuilder trackers(String... trackers) {
        return trackers(Arrays.asList(notNull(trackers, "trackers")));
    }

    /** As {@link #trackers(String...)}. An entry may hold several addresses, separated by commas. */
    public FastDfsClientBuilder trackers(Collection<String> trackers) {
        this.trackers = ServerAddress.parseAll("trackers", trackers, TRACKER_PORT);
        return this;
    }

    /** The trackers that {@link #build} would dial. */
    public List<ServerAddress> trackerAddresses() {
        return trackers;
    }

    /** The settings of each server's pool. */
    public FastDfsClientBuilder pool(PoolSettings pool) {
        options.pool(pool);
        return this;
    }

    /** How long to wait for a connection, and for a server's answer while another could give it; 2 s by default. */
    public FastDfsClientBuilder connectTimeout(Duration connectTimeout) {
        options.connectTimeout(connectTimeout);
        return this;
    }

    /** How long one read or write may block; 30 s by default. */
    public FastDfsClientBuilder networkTimeout(Duration networkTimeout) {
        options.networkTimeout(networkTimeout);
        return this;
    }

    /** The charset of metadata and of the secret key; UTF-8 by default. */
    public FastDfsClientBuilder charset(Charset charset) {
        String sample = "\1\2 09AZaz";
        if (!notNull(charset, "charset").canEncode()
                || !Arrays.equals(sample.getBytes(charset), sample.getBytes(StandardCharsets.US_ASCII))) {
            throw new InvalidSettingException(
                    "charset is " + charset + ", but a storage needs one that extends ASCII, such as UTF-8 or GBK",
                    "charset");
        }
        this.charset = charset;
        return this;
    }

    /** The web server's {@code http.anti_steal.secret_key}, which puts a token in each URL. Null or blank means none. */
    public FastDfsClientBuilder secretKey(@Nullable String secretKey) {
        // The server strips its own copy.
        this.secretKey = Objects.requireNonNullElse(secretKey, "").strip();
        return this;
    }

    /** Where a web server serves the files, such as {@code https://files.example.com}. Null or blank means nowhere. */
    public FastDfsClientBuilder webUrl(@Nullable String webUrl) {
        this.webUrl = WebUrls.base(webUrl);
        return this;
    }

    /** Whether a URL has the group before {@code /M00}, as the nginx module's {@code url_have_group_name}; on by default. */
    public FastDfsClientBuilder urlHasGroup(boolean urlHasGroup) {
        this.urlHasGroup = urlHasGroup;
        return this;
    }

    /**
     * Translates the storage addresses that trackers give, for NAT and Docker. A key without a port matches every port
     * of that host, and a value without one keeps the port.
     */
    public FastDfsClientBuilder addressMap(Map<String, String> addressMap) {
        this.addressMap = new AddressMap(notNull(addressMap, "address-map"));
        return this;
    }

    /** Whether whole transfers of ordinary files are checked against the size and CRC in their names; on by default. */
    public FastDfsClientBuilder verify(boolean verify) {
        this.verify = verify;
        return this;
    }

    /** The largest download into a byte array; by default a quarter of the heap, and at most 1 GiB. */
    public FastDfsClientBuilder maxInMemory(long bytes) {
        if (bytes < 0 || bytes > LARGEST_ARRAY) {
            throw new InvalidSettingException(
                    "max-in-memory is " + bytes + " bytes, but must be from 0 to " + LARGEST_ARRAY, "max-in-memory");
        }
        this.maxInMemory = bytes;
        return this;
    }

    /** Where long streams wait until they are sent, in files without a name; {@code java.io.tmpdir} by default. */
    public FastDfsClientBuilder spoolDirectory(Path directory) {
        if (!Files.isDirectory(notNull(directory, "spool-directory")) || !Files.isWritable(directory)) {
            throw new InvalidSettingException(
                    "spool-directory is " + Names.quote(directory.toString()) + ", which is not a writable directory",
                    "spool-directory");
        }
        this.spoolDirectory = directory;
        return this;
    }

    /** The disk space that all waiting streams may hold together; 16 GiB by default. With 0, none is over 1 MiB. */
    public FastDfsClientBuilder maxSpool(long bytes) {
        if (bytes < 0) {
            throw new InvalidSettingException(
                    "max-spool is " + bytes + " bytes, but must not be negative", "max-spool");
        }
        this.maxSpool = bytes;
        return this;
    }

    /** The clock and threads, which a test moves by hand. */
    FastDfsClientBuilder scheduler(Scheduler scheduler) {
        options.scheduler(scheduler);
        return this;
    }

    /** Watches each call, for traces and timers. */
    public FastDfsClientBuilder observer(CallObserver observer) {
        options.observer(observer);
        return this;
    }

    /**
     * Connects to the trackers and to the storages that they name. A server that is down gives a warning. If the pool
     * settings are {@code suspended}, it returns at once, and {@link FastDfsClient#resume} connects.
     *
     * @throws dev.connpool.core.PoolUnavailableException if {@code required} is set and no tracker can be reached
     */
    public FastDfsClient build() {
        Connections connections = new Connections(options, trackers);
        Groups groups = new Groups(new Trackers(trackers, connections, addressMap), connections.scheduler);
        Router router = new Router(connections, groups);
        TopologyRefresher topology = new TopologyRefresher(router, trackers);
        Lifecycle lifecycle = new Lifecycle(connections, topology, router.deletes);
        try {
            connections.pools.keep(trackers);
            if (!options.pool().suspended()) {
                topology.resume();
                topology.refresh().join();
            }
        } catch (Throwable e) {
            lifecycle.close(Duration.ZERO);
            throw e;
        }
        Verifier verifier = new Verifier(verify);
        Downloads downloads = new Downloads(router, verifier, maxInMemory);
        FileLocks locks = new FileLocks(connections.watchdog.networkTimeout());
        Updates updates = new Updates(router, verifier, downloads, locks, new Spool(spoolDirectory, maxSpool), charset);
        WebUrls urls = new WebUrls(options.name(), webUrl, urlHasGroup, secretKey, charset);
        return new DefaultFastDfsClient(lifecycle, updates, options.observer(), urls, false);
    }
}
