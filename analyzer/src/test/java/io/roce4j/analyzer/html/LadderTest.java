package io.roce4j.analyzer.html;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.CaptureWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What ladders show and mark. */
class LadderTest extends InBrowser {
    private static List<String> stepsTagged(String tag) {
        return texts("#finding .step").stream()
                .filter(step -> step.matches(".* " + tag + "(, .*)?"))
                .toList();
    }

    @Test
    void aFindingShowsItsCauseItsCulpritAndTheBytesOfAField() throws IOException {
        openSample("write-out-of-bounds");
        assertThat(text("#finding article"))
                .contains("nak-remote-access", "finding 1, frame", "outside-known-range", "What to check");
        assertThat(stepsTagged("culprit")).singleElement().asString().contains("RC WRITE First", "va=0x10ffff9c");
        assertThat(stepsTagged("finding")).singleElement().asString().contains("NAK, remote access error");
        click("#finding .tree button", "R_Key");
        // The key that the sample's transcript posts.
        assertThat(text("#finding .bytes > mark")).isEqualTo("00 00 17 25");
        assertThat(text("#keys")).contains("1725");
    }

    @Test
    void aCleanCaptureLooksCleanAndShowsItsHandshake() throws IOException {
        openSample("cm-rping");
        assertThat(texts("#connection .control.from-a .arrow b")).containsExactly("CM REQ", "CM RTU", "CM DREQ");
        assertThat(texts("#connection .control.from-b .arrow b")).containsExactly("CM REP", "CM DREP");
        // As tshark reads them.
        assertThat(texts("[aria-label^=Terms] tr"))
                .contains("First PSN it expects 16503615 2481056", "Path MTU 4096", "ACK timeout 17 (537 ms)");
        assertThat(texts("header.clean")).hasSize(1);
        assertThat(texts(".at-fault, .trouble")).isEmpty();
        assertThat(texts("h2")).startsWith("WHERE THE TIME WENT", "CONNECTIONS", "NOTES");
    }

    @Test
    void everyRetransmissionIsListedTheCostliestFirst() throws IOException {
        openSample("lossy-link");
        click("[aria-label=Findings] a", "retransmission");
        List<Double> micros = texts("#finding .occurrences td.number").stream()
                .map(delay -> Double.parseDouble(delay.split(" ")[0]) * (delay.endsWith("ms") ? 1000 : 1))
                .toList();
        assertThat(micros).hasSize(14).isSortedAccordingTo(Comparator.reverseOrder());
        click("#finding .occurrences a", "frame 11");
        assertThat(stepsTagged("lost"))
                .singleElement()
                .asString()
                .startsWith("#4 ")
                .contains("psn=15127150");
        assertThat(stepsTagged("resend")).singleElement().asString().startsWith("#11 ");
        click("#finding .occurrences a", "frame 60");
        assertThat(stepsTagged("lost"))
                .singleElement()
                .asString()
                .startsWith("#58 ")
                .contains("READ Response");
        assertThat(text("#finding")).doesNotContain("culprit");
    }

    @ParameterizedTest
    @CsvSource({
        "lost-request, WRITE Middle",
        "lost-ack, Acknowledge",
        "lost-read-response, Response psn=14620054",
        "lost-request-seen-at-responder, Request psn="
    })
    void thePacketThatTheLabDroppedIsMarkedLost(String sample, String packet) throws IOException {
        openSample(sample);
        click("[aria-label=Findings] a", "retransmission");
        assertThat(stepsTagged("lost")).singleElement().asString().contains(packet);
    }

    @ParameterizedTest
    @CsvSource({
        "port-unreachable, ICMP port unreachable",
        "reply-to-source-port, in place of 4791",
        "reply-from-other-address, Acknowledge",
        "zero-mac, ARP reply"
    })
    void aSilenceShowsWhatCameInPlaceOfTheReply(String situation, String frame) throws IOException {
        open(Pages.situation("silence/" + situation));
        click("[aria-label=Findings] a", "unanswered");
        assertThat(text("#finding .step:is(.from-a, .from-b)")).contains(frame);
    }

    @Test
    void packetsWithinAMicrosecondHaveTimesOfTheirOwn() throws IOException {
        open(Pages.situation("fabric/pause-storm"));
        // As tshark reads them.
        assertThat(texts("#connection .when")).startsWith("#1 0.000 000 ms", "#2 0.000 200 ms", "#3 0.000 400 ms");
    }

    @Test
    void tenantsWithEqualAddressesAndQpNumbersKeepTheirDirections() throws IOException {
        Path capture = directory.resolve("tenants.pcapng");
        try (CaptureWriter writer = CaptureWriter.pcapng(Files.newOutputStream(capture))) {
            for (int vlan : new int[] {10, 20}) {
                FrameBuilder there = FrameBuilder.between("10.0.0.1", "10.0.0.2")
                        .macs(vlan, vlan + 1)
                        .vlan(vlan, 3);
                FrameBuilder back = FrameBuilder.between("10.0.0.2", "10.0.0.1")
                        .macs(vlan + 1, vlan)
                        .vlan(vlan, 3);
                PacketBuilder send = PacketBuilder.of(Operation.SEND_ONLY.on(Transport.RC))
                        .destinationQp(17)
                        .psn(5000)
                        .ackRequest(true);
                PacketBuilder reply = PacketBuilder.of(Operation.ACKNOWLEDGE.on(Transport.RC))
                        .destinationQp(17)
                        .psn(5000)
                        .aeth(vlan == 10 ? Syndrome.ACK : Syndrome.NAK_REMOTE_OPERATION, 1);
                writer.write(1000L * vlan, Unpooled.wrappedBuffer(there.build(send)));
                writer.write(1000L * vlan + 2000, Unpooled.wrappedBuffer(back.build(reply)));
            }
        }
        open(capture);
        assertThat(text("#finding")).contains("10.0.0.1%20");
        assertThat(texts("#finding .step.from-a")).singleElement().asString().contains("SEND");
        assertThat(texts("#finding .step.from-b")).singleElement().asString().contains("NAK");
    }

    @Test
    void markupInANameOrAPayloadStaysText() throws IOException {
        String markup = "</script></title><b id=injected>{{x}}\"'&amp;";
        show(Pages.write(
                Pages.troubledCapture(directory, 1, markup),
                markup,
                new HtmlReport.Contents(true, List.of()),
                directory));
        assertThat(text("#capture-name")).isEqualTo(markup);
        assertThat(
                        String.join(
                                "",
                                strings(
                                        "return [...document.querySelectorAll('#finding .bytes > i:nth-of-type(even)')].map(e => e.textContent)")))
                .contains("<b id=injected>");
        assertThat(run("return document.getElementById('injected')")).isNull();
    }

    @Test
    void everySampleOpensAndEachFindingMarksAFrame() throws IOException {
        for (Path capture : Pages.samples()) {
            open(capture);
            assertThat(strings("""
                    return [...document.querySelectorAll('[aria-label=Findings] td:first-child a')]
                        .filter(link => (link.click(), !document.querySelector('#finding :is(.at-fault, .noted, .evidence)')))
                        .map(link => link.textContent)""")).as("%s", capture).isEmpty();
            assertThat(text("body")).as("%s", capture).doesNotContain("undefined", "NaN", "[object");
        }
    }
}
