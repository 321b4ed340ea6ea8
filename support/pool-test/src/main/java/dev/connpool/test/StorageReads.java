package dev.connpool.test;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.zip.CRC32;
import java.util.zip.CheckedOutputStream;

/** The storage commands that change nothing. */
record StorageReads(EmbeddedStorage storage, Group group, Exchange exchange) {
    private static final int SKIP_CRC = 1;

    void download() throws IOException, InterruptedException, Refusal {
        long offset = exchange.int64();
        long wanted = exchange.int64();
        Refusal.validate(offset >= 0 && wanted >= 0);
        try (FileChannel file = FileChannel.open(storage.disk().find(storage.readFileId(exchange)))) {
            long available = file.size() - offset;
            // As on the real server, this refuses an empty file too.
            Refusal.validate(available > 0);
            Refusal.validate(wanted <= available || !storage.refusesLengthPastEnd());
            long count = wanted == 0 ? available : Math.min(wanted, available);
            exchange.reply(Channels.newInputStream(file.position(offset)), count);
        }
    }

    void metadata() throws IOException, Refusal {
        StoredName name = storage.readFileId(exchange);
        storage.disk().find(name);
        exchange.reply(new Body().bytes(Files.readAllBytes(storage.disk().path(name.metadata()))));
    }

    void fileInfo() throws IOException, Refusal {
        long nameLength = exchange.remaining() - Exchange.GROUP_BYTES;
        StoredName name = storage.readFileId(exchange);
        Path file = storage.disk().find(name);
        // A storage tells a slave by the length of the name as it was sent, zeros included.
        int crc = name.isOrdinary() && nameLength == name.text.length()
                ? name.crc()
                : (exchange.flags & SKIP_CRC) != 0 ? 0 : crcOf(file);
        String source =
                group.sourceOf(name).map(s -> s.advertised().getHostString()).orElse("");
        exchange.reply(new Body()
                .int64(Files.size(file))
                .int64(Files.getLastModifiedTime(file).to(TimeUnit.SECONDS))
                .int64(crc)
                .text(source, storage.settings.addressBytes()));
    }

    static int crcOf(Path file) throws IOException {
        CRC32 crc = new CRC32();
        Files.copy(file, new CheckedOutputStream(OutputStream.nullOutputStream(), crc));
        return (int) crc.getValue();
    }
}
