package dev.connpool.fastdfs.internal.protocol;

import static dev.connpool.fastdfs.Support.random;
import static dev.connpool.fastdfs.Support.utf8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequestSignatureTest {
    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "ping, 111, 0, -1, -1, -1",
        "truncate the trunk log, 33, 0, -1, -1, -1",
        "delete, 12, 60, -1, -1, -1",
        "delete with a length that is cut to 32 bits, 12, 0x70000000003C, -1, -1, -1",
        "set metadata, 13, 5077, 44, 5000, -1",
        "append of a terabyte, 24, 0x1000000003C, 44, 0x10000000000, -1",
        "modify of a terabyte, 34, 0x10000000044, 44, 7, 0x10000000000",
        "upload, 11, 0x1000000000F, 0x100000000, 0, -1"
    })
    void findsEachKindOfRequest(String kind, byte command, long length, long first, long second, long third) {
        ByteBuffer bytes = ByteBuffer.wrap(random(200));
        bytes.position(64).putLong(length).put(command).put((byte) 0);
        bytes.putLong(first).putLong(second).putLong(third);

        assertThat(RequestSignature.find(bytes, 0, 200, false)).isEqualTo(64);
        ContentGuard.flip(bytes, 64);
        assertThat(RequestSignature.find(bytes, 0, 200, false)).isEqualTo(200);
    }

    @Test
    void theQuickSearchMissesNoMatch() {
        Random random = new Random(1);
        int matches = 0;
        for (int i = 0; i < 200_000; i++) {
            long size = random.nextLong() >>> random.nextInt(64);
            long[] fields = {size, random.nextLong() << 32 | random.nextInt(128), random.nextLong()};
            ByteBuffer bytes = ByteBuffer.allocate(64).putLong(size + 15).put((byte) random.nextInt(42));
            bytes.position(10 + random.nextInt(2));
            while (bytes.remaining() >= Long.BYTES) {
                bytes.putLong(fields[random.nextInt(fields.length)]);
            }
            if (RequestSignature.matches(bytes, 0, false)) {
                matches++;
                assertThat(RequestSignature.find(bytes, 0, 8, false)).isZero();
            }
        }
        assertThat(matches).isGreaterThan(10_000);
    }

    @Test
    void anyLengthCanWriteToTheTrunkLog() {
        ByteBuffer bytes = ByteBuffer.wrap(random(64)).put(0, (byte) 1).put(8, (byte) 30);

        assertThat(RequestSignature.find(bytes, 0, 8, true)).isZero();
        assertThat(RequestSignature.find(bytes, 0, 8, false)).isEqualTo(8);
    }

    @Test
    void ordinaryContentHasNoMatch() {
        byte[] text = utf8("# A \"title\"\n\n\t$ run && wait (########)         \n".repeat(999));
        for (byte[] content : List.of(random(4 << 20), new byte[4096], text)) {
            assertThat(RequestSignature.find(ByteBuffer.wrap(content), 0, content.length, false))
                    .isGreaterThanOrEqualTo(content.length);
        }
    }
}
