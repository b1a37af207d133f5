package io.roce4j.fuzztargets;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.netty.buffer.Unpooled;
import io.roce4j.analyzer.dissect.Dissection;
import io.roce4j.analyzer.dissect.Dissector;
import io.roce4j.analyzer.dissect.Filter;
import io.roce4j.analyzer.dissect.FrameNotes;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Any text is refused with a message, or is a filter that runs and whose negation selects the other frames. */
class FilterFuzzTest {
    private static final List<Dissection> FRAMES = frames();

    @FuzzTest
    void parse(byte[] input) {
        String text = new String(input, StandardCharsets.UTF_8);
        Filter filter;
        try {
            filter = Filter.parse(text);
        } catch (IllegalArgumentException refusal) {
            assertThat(refusal)
                    .as("the parser's own refusal, which points at the place")
                    .isExactlyInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("^");
            return;
        }
        List<Dissection> selected;
        try {
            selected = FRAMES.stream().filter(filter).toList();
        } catch (IllegalArgumentException limit) {
            assertThat(limit).hasMessageStartingWith("the filter's regular expression");
            return;
        }
        // A blank filter has no negation, and one more level could pass the limit of nesting.
        if (input.length < 60 && text.codePoints().anyMatch(Character::isLetter)) {
            assertThat(FRAMES.stream().filter(Filter.parse("not (" + text + ")").negate()))
                    .containsExactlyElementsOf(selected);
        }
    }

    @Test
    void aRegularExpressionCannotRunAway() {
        Frame large = StoredFrame.of(LinkType.ETHERNET, 0, Unpooled.wrappedBuffer(new byte[4096]));
        Dissection frame = new Dissector().dissect(1, large, FrameNotes.NONE);

        assertThatThrownBy(() -> Filter.parse("frame matches \".*.*.*.*.*.*z\"").test(frame))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("regular expression");
    }

    private static List<Dissection> frames() {
        FrameBuilder ipv4 = FrameBuilder.between("192.0.2.1", "192.0.2.2");
        FrameBuilder ipv6 = FrameBuilder.between("2001:db8::1", "2001:db8::2").vlan(5, 3);
        Dissector dissector = new Dissector();
        return Stream.of(
                        ipv4.build(PacketBuilder.of(Operation.WRITE_ONLY.on(Transport.RC))
                                .reth(0x1000, 7, 5)
                                .payload("hello".getBytes(StandardCharsets.US_ASCII))),
                        ipv6.build(PacketBuilder.of(Operation.ATOMIC_ACKNOWLEDGE.on(Transport.RC))
                                .atomicAckEth(-1)),
                        ipv4.build(PacketBuilder.of(Operation.SEND_ONLY.on(Transport.UD))
                                .destinationQp(CmMessage.QPN)
                                .deth(CmMessage.QKEY, CmMessage.QPN)
                                .payload(CmMessage.of(CmType.REQ).toBytes())),
                        new byte[20])
                .map(bytes -> dissector.dissect(
                        1, StoredFrame.of(LinkType.ETHERNET, 0, Unpooled.wrappedBuffer(bytes)), FrameNotes.NONE))
                .toList();
    }
}
