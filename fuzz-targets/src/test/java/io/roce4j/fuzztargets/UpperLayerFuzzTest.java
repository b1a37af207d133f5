package io.roce4j.fuzztargets;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.roce4j.analyzer.Analyzer;
import io.roce4j.analyzer.AnalyzerOptions;
import io.roce4j.analyzer.CommandReport;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.TextReport;
import io.roce4j.analyzer.dissect.CaptureDissector;
import io.roce4j.analyzer.dissect.Filter;
import io.roce4j.analyzer.dissect.Printer;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;

/**
 * Any messages, read as NVMe-oF or as RPC, give times that add up and a dissection that is JSON. An input is a row of
 * packets: a byte for the sender and operation, one for a step in PSNs, two for a length, and then the bytes after the
 * BTH. The ICRC is always right, so that the parsers are reached.
 */
class UpperLayerFuzzTest {
    private static final int MOST_PACKETS = 100;
    private static final List<FrameBuilder> SENDERS =
            List.of(FrameBuilder.between("192.0.2.1", "192.0.2.2"), FrameBuilder.between("192.0.2.2", "192.0.2.1"));
    private static final List<Operation> OPERATIONS = List.of(
            Operation.SEND_ONLY,
            Operation.SEND_FIRST,
            Operation.SEND_LAST,
            Operation.SEND_ONLY_WITH_INVALIDATE,
            Operation.WRITE_ONLY,
            Operation.READ_REQUEST,
            Operation.READ_RESPONSE_ONLY,
            Operation.ACKNOWLEDGE);
    private static final JsonMapper JSON = JsonMapper.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .build();

    @FuzzTest
    void nvme(byte[] input) throws IOException {
        check(input, "nvme");
    }

    @FuzzTest
    void rpc(byte[] input) throws IOException {
        check(input, "rpcordma");
    }

    private static void check(byte[] input, String layer) throws IOException {
        if (input.length < 4) {
            return;
        }
        byte[] capture = captureOf(Unpooled.wrappedBuffer(input));
        AnalyzerOptions options = new AnalyzerOptions().pair(17, 18);
        StringWriter dissection = new StringWriter();
        try (CaptureDissector dissector = new CaptureDissector(Filter.parse("roce.layer"))) {
            if (input.length % 4 != 0) {
                options.decodeAs(layer);
                dissector.decodeAs(layer);
            }
            dissector.printTo(Printer.json(dissection, false)).run(open(capture), () -> true);
        }
        assertThat(JSON.readTree(dissection.toString()).findValues("layers").stream()
                        .flatMap(layers -> layers.valueStream()))
                .allMatch(header -> header.get("length").asInt() >= 0);
        Analyzer analyzer = new Analyzer(options);
        analyzer.read(open(capture));
        check(analyzer.finish());
    }

    private static void check(Report report) {
        StringWriter text = new StringWriter();
        TextReport.write(report, new PrintWriter(text), true, false);
        assertThat(text.toString()).doesNotContain("\u001b");
        for (CommandReport.Command command : report.commands() == null
                ? List.<CommandReport.Command>of()
                : report.commands().sample()) {
            CommandReport.Split split = command.splitMicros();
            assertThat(List.of(split.waiting(), split.transfer(), split.recovery()))
                    .allMatch(part -> part >= 0);
            assertThat(Math.abs(split.total() - command.latencyMicros())).isLessThan(0.01);
            assertThat(command.completionFrame()).isBetween(1L, report.capture().frames());
        }
    }

    private static CaptureReader open(byte[] capture) throws IOException {
        return CaptureReader.open(new ByteArrayInputStream(capture), "input");
    }

    private static byte[] captureOf(ByteBuf in) throws IOException {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        int[] psns = {1000, 5_000_000};
        try (CaptureWriter writer = CaptureWriter.pcap(file, LinkType.ETHERNET)) {
            for (int count = 0; count < MOST_PACKETS && in.isReadable(4); count++) {
                int side = in.getByte(in.readerIndex()) & 1;
                Operation operation = OPERATIONS.get((in.readByte() >> 1) & 7);
                boolean asks = operation.on(Transport.RC).kind().isRequest();
                int step = in.readByte();
                int length = in.readUnsignedShort() & 0xFFF;
                ByteBuf body = in.readSlice(Math.min(length, in.readableBytes()));
                psns[side] += asks ? 1 + step : 0;
                PacketBuilder packet = packetOf(operation, body)
                        .destinationQp(18 - side)
                        .psn((asks ? psns[side] : psns[1 - side] + step) & Psn.MASK);
                writer.write(StoredFrame.of(
                        LinkType.ETHERNET,
                        count * 300_000L,
                        Unpooled.wrappedBuffer(SENDERS.get(side).build(packet))));
            }
        }
        return file.toByteArray();
    }

    private static PacketBuilder packetOf(Operation operation, ByteBuf body) {
        PacketBuilder packet = PacketBuilder.of(operation.on(Transport.RC)).aeth(Syndrome.ACK, 0);
        if ((operation == Operation.WRITE_ONLY || operation == Operation.READ_REQUEST) && body.isReadable(16)) {
            packet.reth(body.readLong(), body.readInt(), body.readUnsignedInt());
        } else if (operation.ordinal() >= Operation.READ_RESPONSE_ONLY.ordinal() && body.isReadable(4)) {
            int word = body.readInt();
            packet.ieth(word).aeth(word >>> 24, word & Psn.MASK);
        }
        return packet.payload(ByteBufUtil.getBytes(body));
    }
}
