package dev.connpool.fastdfs.internal.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

public class LegacyCrcTest {
    /** The definition: a standard CRC-32 but for the signed shift of its state. */
    public static int byteByByte(byte[] bytes) {
        int crc = -1;
        for (byte value : bytes) {
            int entry = (crc ^ value) & 0xFF;
            for (int bit = 0; bit < 8; bit++) {
                entry = (entry & 1) == 0 ? entry >>> 1 : (entry >>> 1) ^ 0xEDB88320;
            }
            crc = entry ^ (crc >> 8);
        }
        return ~crc;
    }

    @Property(seed = "1", tries = 200)
    void matchesItsDefinitionHoweverTheBytesAreSplit(@ForAll byte[] bytes, @ForAll @IntRange(max = 300) int split) {
        int first = Math.min(split, bytes.length);
        LegacyCrc crc = new LegacyCrc();
        crc.update(ByteBuffer.wrap(bytes, 0, first));
        crc.update(ByteBuffer.wrap(bytes, first, bytes.length - first));

        assertThat(crc.value()).isEqualTo(byteByByte(bytes));
    }
}
