package io.roce4j.codec.capture;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufUtil;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Records that are not laid out as in ordinary pcap. */
class RecordVariantsTest {
    private static final String FILE_HEADER = "d4c3b2a1020004000000000000000000ffff0000%02x000000";

    /** Half a second past second 2: Ethernet on port 1, with an extension header and after 3 records were lost. */
    private static final String ERF_ETHERNET =
            "0000008002000000" + "8205002000030004" + "0500000000000000" + "0000" + "a1a2a3a4" + "ffff";

    private static final String ERF_INFINIBAND_CUT = "0000000003000000" + "1504001400000040" + "b1b2b3b4";

    private static List<String> read(String hex) throws IOException {
        byte[] file = HexFormat.of().parseHex(hex);
        List<String> frames = new ArrayList<>();
        try (CaptureReader reader = CaptureReader.open(new ByteArrayInputStream(file), "test")) {
            while (reader.next()) {
                frames.add(describe(reader));
            }
        }
        List<String> inBatches = new ArrayList<>();
        try (CaptureReader reader = CaptureReader.open(new ByteArrayInputStream(file), "test")) {
            for (FrameBatch batch = new FrameBatch(); reader.read(batch); ) {
                for (int i = 0; i < batch.size(); i++) {
                    inBatches.add(describe(batch.select(i)));
                }
            }
        }
        assertThat(inBatches).isEqualTo(frames);
        return frames;
    }

    private static String describe(Frame frame) {
        return frame.timestampNanos() + " " + frame.interfaceId() + " " + frame.linkType() + " "
                + ByteBufUtil.hexDump(frame.buffer(), frame.offset(), frame.capturedLength()) + "/"
                + frame.originalLength();
    }

    private static String record(int extraBytes, String frame) {
        return "0100000000000000" + "%02x000000".formatted(frame.length() / 2).repeat(2) + "00".repeat(extraBytes)
                + frame;
    }

    @Test
    void erfRecordsGiveWhatTheyHold() throws IOException {
        assertThat(read(FILE_HEADER.formatted(197) + record(0, ERF_ETHERNET) + record(0, ERF_INFINIBAND_CUT)))
                .containsExactly("2500000000 1 Ethernet a1a2a3a4/4", "3000000000 0 native InfiniBand b1b2b3b4/64");
        assertThat(read(ERF_ETHERNET + ERF_INFINIBAND_CUT))
                .containsExactly("2500000000 1 Ethernet a1a2a3a4/4", "3000000000 0 native InfiniBand b1b2b3b4/64");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 4, 8})
    void nokiasAndRedHatsLongerHeadersAreRecognised(int extraBytes) throws IOException {
        assertThat(read(FILE_HEADER.formatted(1)
                        + record(extraBytes, "c1c2c3c4c5c6").repeat(3)))
                .hasSize(3)
                .containsOnly("1000000000 0 Ethernet c1c2c3c4c5c6/6");
    }
}
