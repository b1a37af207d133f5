package io.roce4j.probe;

import static io.roce4j.probe.Packet.write;
import static io.roce4j.probe.Reply.ack;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.capture.CaptureReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.Element;

class ProbeReportTest {
    private static ProbeReport report() throws IOException {
        return Probe.run(
                Target.self(),
                List.of(
                        new ProbeCase("mine/good", "Fine.", "A rule.", s -> s.accept(0, write(0))),
                        new ProbeCase(
                                "mine/bad",
                                "<b> & \u001b[2J",
                                "A rule.",
                                s -> s.inject(0, write(8).badIcrc())
                                        .inject(1, write(8))
                                        .expect(ack(1)))));
    }

    @Test
    void textShowsTheFailureWithItsPacketsAndNoControlCharacters() throws IOException {
        assertThat(report().toText())
                .contains(
                        "FAIL mine/bad: expected [ACK, psn 1]",
                        "> RC WRITE Only, psn 1",
                        "< NAK, PSN sequence error, psn 0",
                        "<b> & ?[2J")
                .endsWith("self: 1 passed, 1 failed, 0 skipped\n");
    }

    @Test
    void jsonNamesEachResultAndTheCaptureHoldsThePacketsAsSent(@TempDir Path directory) throws IOException {
        ProbeReport report = report();
        report.saveCaptures(directory);
        JsonNode cases = new ObjectMapper().readTree(report.toJson()).get("cases");

        assertThat(cases.findValuesAsText("result")).containsExactly("pass", "fail");
        List<String> frames = new ArrayList<>();
        try (CaptureReader reader =
                CaptureReader.open(Path.of(cases.get(1).get("capture").asText()))) {
            for (FrameView frame = new FrameView(); reader.next(); ) {
                frame.wrap(reader);
                PacketView packet =
                        new PacketView().wrap(frame.buffer(), frame.transportOffset(), frame.transportLength());
                int icrc = new Icrc()
                        .compute(
                                frame.buffer(),
                                frame.networkOffset(),
                                frame.transportOffset(),
                                frame.transportLength());
                frames.add(packet.opcode() + (icrc == packet.icrc() ? "" : ", bad ICRC"));
            }
        }
        assertThat(frames).containsExactly("RC WRITE Only, bad ICRC", "RC WRITE Only", "RC Acknowledge");
    }

    @Test
    void junitXmlParses() throws Exception {
        byte[] xml = report().toJUnitXml().getBytes(StandardCharsets.UTF_8);
        Element suite = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(new ByteArrayInputStream(xml))
                .getDocumentElement();

        assertThat(suite.getAttribute("tests")).isEqualTo("2");
        assertThat(suite.getAttribute("failures")).isEqualTo("1");
        assertThat(suite.getElementsByTagName("failure").item(0).getTextContent())
                .contains("<b> &");
    }
}
