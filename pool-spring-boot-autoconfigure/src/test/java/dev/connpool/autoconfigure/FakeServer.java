package dev.connpool.autoconfigure;

import dev.connpool.core.ConnectionFactory;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/** A factory whose server can be switched off, and whose connections count their closes. */
public class FakeServer implements ConnectionFactory<FakeServer.Link> {

    public final List<Link> opened = new CopyOnWriteArrayList<>();
    public volatile String outage;
    private final String address;

    public FakeServer() {
        this("fake:1");
    }

    public FakeServer(String address) {
        this.address = address;
    }

    @Override
    public Link open() throws IOException {
        String reason = outage;
        if (reason != null) {
            throw new IOException(reason);
        }
        Link link = new Link(this);
        opened.add(link);
        return link;
    }

    @Override
    public boolean isAlive(Link link) {
        return outage == null;
    }

    @Override
    public String server() {
        return address;
    }

    public static final class Link implements AutoCloseable {
        public final FakeServer server;
        public final AtomicInteger closes = new AtomicInteger();

        Link(FakeServer server) {
            this.server = server;
        }

        @Override
        public void close() {
            closes.incrementAndGet();
        }
    }
}
