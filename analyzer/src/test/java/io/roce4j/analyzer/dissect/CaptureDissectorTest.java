package io.roce4j.analyzer.dissect;

import static io.roce4j.analyzer.dissect.Captures.dissect;
import static io.roce4j.analyzer.dissect.Captures.sample;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.Unpooled;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.DamagedCaptureException;
import io.roce4j.codec.capture.LinkType;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Many threads and few fields must give what one thread gives with all fields. */
class CaptureDissectorTest {
    @TempDir
    static Path directory;

    private static Path manyBatches;

    private interface PrinterMaker {
        Printer to(StringWriter out) throws IOException;
    }

    @BeforeAll
    static void writeCapture() throws IOException {
        manyBatches = directory.resolve("many.pcap");
        List<Dissection> frames = dissect(sample("rc-every-operation"));
        try (CaptureWriter writer = CaptureWriter.pcap(Files.newOutputStream(manyBatches), LinkType.ETHERNET)) {
            for (int i = 0; i < 6000; i++) {
                writer.write(
                        1000L * i * i,
                        Unpooled.wrappedBuffer(frames.get(i % frames.size()).bytes()));
            }
        }
        assertThat(Files.size(manyBatches)).isGreaterThan(1_500_000);
    }

    private static void run(Path file, Filter filter, Printer printer, long limit) throws IOException {
        try (CaptureReader reader = CaptureReader.open(file);
                CaptureDissector dissector = new CaptureDissector(filter)) {
            dissector.limit(limit).printTo(printer).run(reader, () -> true);
        }
    }

    private static void assertSameText(Path file, String filterText, PrinterMaker maker) throws IOException {
        Filter filter = Filter.parse(filterText);
        StringWriter expected = new StringWriter();
        Printer oneByOne = maker.to(expected);
        for (Dissection frame : dissect(file).stream().filter(filter).toList()) {
            oneByOne.print(frame);
        }
        oneByOne.finish();
        StringWriter actual = new StringWriter();
        run(file, filter, maker.to(actual), Long.MAX_VALUE);
        assertThat(actual).hasToString(expected.toString());
    }

    @Test
    void everyPrinterKeepsOrderNumbersAndTimes() throws IOException {
        List<String> fields = List.of("frame.number", "frame.time_delta", "frame.time_relative", "infiniband.bth.psn");
        assertSameText(manyBatches, "", out -> Printer.fields(out, fields, List.of("header=y")));
        assertSameText(manyBatches, "infiniband.aeth", out -> Printer.text(out, Set.of()));
        assertSameText(manyBatches, "frame.number > 5900", out -> Printer.json(out, false));
    }

    @Test
    void eachFieldAloneIsWhatItIsAmongAll() throws IOException {
        for (String name : Fields.names()) {
            String capture = name.matches("infiniband.(cm|mad|deth).*") ? "cm-rping" : "rc-every-operation";
            assertSameText(sample(capture), "", out -> Printer.fields(out, List.of(name), List.of()));
        }
    }

    @Test
    void damageComesAfterTheWholeFramesUnlessTheLimitComesFirst() throws IOException {
        byte[] whole = Files.readAllBytes(manyBatches);
        Path cut = Files.write(directory.resolve("cut.pcap"), Arrays.copyOf(whole, whole.length - 1));
        List<Long> numbers = new ArrayList<>();
        assertThatThrownBy(() -> run(cut, Filter.parse(""), frame -> numbers.add(frame.number()), Long.MAX_VALUE))
                .isInstanceOf(DamagedCaptureException.class);
        assertThat(numbers).hasSize(5999).isSorted();
        numbers.clear();
        run(cut, Filter.parse(""), frame -> numbers.add(frame.number()), 5000);
        assertThat(numbers).hasSize(5000);
    }

    @Test
    void aPrintersFailureReachesTheCaller() {
        Printer failing = frame -> {
            throw new IOException("the disk is full");
        };
        assertThatThrownBy(() -> run(manyBatches, Filter.parse(""), failing, Long.MAX_VALUE))
                .isInstanceOf(IOException.class)
                .hasMessage("the disk is full");
    }
}
