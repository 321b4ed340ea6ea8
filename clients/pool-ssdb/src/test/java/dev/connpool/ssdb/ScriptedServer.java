package dev.connpool.ssdb;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;

/** A server that answers pings by itself, and leaves every other request, of plain text, for the test to answer. */
final class ScriptedServer implements AutoCloseable {
    /** A request, with its blocks joined by spaces. */
    record Received(String text, Socket socket) {
        void reply(String value) {
            send("2\nok\n" + value.length() + "\n" + value + "\n\n");
        }

        void send(String bytes) {
            try {
                socket.getOutputStream().write(bytes.getBytes(ISO_8859_1));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private final ServerSocket listener;
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private final BlockingQueue<Received> requests = new LinkedBlockingQueue<>();

    ScriptedServer() throws IOException {
        listener = new ServerSocket(0, 50, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
        new Thread(this::accept).start();
    }

    String address() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    Received next() throws InterruptedException {
        Received next = requests.poll(20, SECONDS);
        assertThat(next).as("a request").isNotNull();
        return next;
    }

    Received expect(String text) throws InterruptedException {
        Received next = next();
        assertThat(next.text()).isEqualTo(text);
        return next;
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    private void accept() {
        try {
            while (true) {
                Socket socket = listener.accept();
                socket.setTcpNoDelay(true);
                sockets.add(socket);
                new Thread(() -> serve(socket)).start();
            }
        } catch (IOException closed) {
            // The test is over.
        }
    }

    private void serve(Socket socket) {
        try (socket) {
            BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
            List<String> blocks = new ArrayList<>();
            for (String length = in.readLine(); length != null; length = in.readLine()) {
                if (!length.isEmpty()) {
                    blocks.add(in.readLine());
                    continue;
                }
                Received request = new Received(String.join(" ", blocks), socket);
                blocks.clear();
                if (request.text().equals("ping")) {
                    request.send("2\nok\n\n");
                } else {
                    requests.add(request);
                }
            }
        } catch (IOException | UncheckedIOException closed) {
            // One of the two ends has hung up.
        }
    }
}
