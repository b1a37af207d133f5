package io.roce4j.codec.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.github.luben.zstd.ZstdOutputStream;
import io.netty.buffer.Unpooled;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ZstdTest {
    private static final int FRAMES = 2000;

    private int read;

    @Test
    void aLongWindowIsRead() throws IOException {
        read(pack());
        assertThat(read).isEqualTo(FRAMES);
    }

    @Test
    void aCutFileLosesOnlyItsLastBlock() throws IOException {
        byte[] packed = pack();
        assertThatExceptionOfType(DamagedCaptureException.class)
                .isThrownBy(() -> read(Arrays.copyOf(packed, packed.length / 2)))
                .matches(e -> e.doubt() == DamagedCaptureException.Doubt.NONE);
        assertThat(read).isBetween(FRAMES / 2 - 132, FRAMES / 2);
    }

    @Test
    void aFlippedBitPutsAllFramesInDoubt() throws IOException {
        byte[] packed = pack();
        packed[packed.length / 2] ^= 1;
        assertThatExceptionOfType(DamagedCaptureException.class)
                .isThrownBy(() -> read(packed))
                .matches(e -> e.doubt() == DamagedCaptureException.Doubt.ALL_FRAMES);
    }

    private static byte[] pack() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Random random = new Random(1);
        try (CaptureWriter writer =
                CaptureWriter.pcap(new ZstdOutputStream(bytes).setLong(27).setChecksum(true), LinkType.ETHERNET)) {
            for (int i = 0; i < FRAMES; i++) {
                byte[] frame = new byte[1000];
                random.nextBytes(frame);
                writer.write(StoredFrame.of(LinkType.ETHERNET, i, Unpooled.wrappedBuffer(frame)));
            }
        }
        return bytes.toByteArray();
    }

    private void read(byte[] file) throws IOException {
        try (CaptureReader reader = CaptureReader.open(new ByteArrayInputStream(file), "file")) {
            while (reader.next()) {
                read++;
            }
        }
    }
}
