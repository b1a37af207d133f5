package io.roce4j.analyzer;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds what the report tells of each sample against its transcript. Times and frames are from tshark. */
class StoriesTest {
    /** How the analyzer names each status of a completion. */
    private static final Map<String, String> RESULTS = Map.of(
            "0", "ok",
            "5", "flushed",
            "9", "nak-invalid-request",
            "10", "nak-remote-access",
            "11", "nak-remote-operation",
            "12", "unanswered",
            "13", "rnr");

    private static final List<String> HOST_A = List.of("198.51.100.11", "2001:db8:4791::11");

    private static Report analyze(String name) throws IOException {
        return Captures.analyze(
                Captures.load(Captures.SAMPLES.resolve(name + ".pcap")), new AnalyzerOptions().listOperations(true));
    }

    private static String transcript(String name) throws IOException {
        return Files.readString(Captures.SAMPLES.resolve(name + ".txt"));
    }

    private static Finding finding(String name, Rule rule) throws IOException {
        return Captures.finding(analyze(name), rule);
    }

    static List<String> scripted() throws IOException {
        List<String> names = new ArrayList<>();
        for (String file : RecordedCapturesTest.names().toList()) {
            String name = file.replace(".pcap", "");
            if (transcript(name).contains("\na> post")) {
                names.add(name);
            }
        }
        assertThat(names).hasSizeGreaterThan(25);
        return names;
    }

    @ParameterizedTest
    @MethodSource("scripted")
    void everyOperationEndsAsRxeCompletedIt(String name) throws IOException {
        // Receives have opcode 128 and up.
        Stream<String> completed = Pattern.compile("a> poll.*\\R +ok wc=(\\S+)")
                .matcher(transcript(name))
                .results()
                .flatMap(poll -> Stream.of(poll.group(1).split(",")))
                .map(completion -> completion.split(":"))
                .filter(fields -> Integer.parseInt(fields[2]) < 128)
                .map(fields -> RESULTS.get(fields[1]));
        Stream<String> reported = analyze(name).operations().stream()
                .filter(operation -> HOST_A.contains(operation.requester()))
                .map(operation -> operation.result().replace("sent", "ok"));
        assertThat(reported.collect(groupingBy(result -> result, counting())))
                .isEqualTo(completed.collect(groupingBy(result -> result, counting())));
    }

    @ParameterizedTest
    @MethodSource("scripted")
    void aTimeoutCodeIsTheOneThatWasSetAndNoTimeIsLostTwice(String name) throws IOException {
        Report report = analyze(name);
        MatchResult timeout = Pattern.compile("timeout=(\\d+)")
                .matcher(transcript(name))
                .results()
                .findFirst()
                .orElseThrow();
        for (Finding finding : report.findings()) {
            assertThat(finding.details().get("timeoutCode")).isIn(null, Integer.valueOf(timeout.group(1)));
            if (finding.details().get("timeLostMicros") instanceof Long lost) {
                assertThat(lost * 1000)
                        .isLessThanOrEqualTo(report.connections().get(0).durationNanos());
            }
        }
    }

    @Test
    void theTimeLostOnALossyLinkIsItsSilences() throws IOException {
        // Five timeouts make 330 ms, and each of the nine other retries takes milliseconds.
        assertThat((Long) finding("lossy-link", Rule.RETRANSMISSION).details().get("timeLostMicros"))
                .isBetween(330_000L, 400_000L);
    }

    @Test
    void aReadResumedAfterATimeoutIsNotTakenForAOneWayCapture() throws IOException {
        List<Finding> retries = new ArrayList<>();
        AnalysisListener listener = new AnalysisListener() {
            @Override
            public void onFinding(Finding finding) {
                if (finding.rule() == Rule.RETRANSMISSION) {
                    retries.add(finding);
                }
            }
        };
        Captures.analyze(
                Captures.load(Captures.SAMPLES.resolve("lossy-link.pcap")), new AnalyzerOptions().listener(listener));
        // The transcript sets timeout=14.
        assertThat(retries)
                .filteredOn(retry -> List.of(41L, 49L, 56L, 60L).contains(retry.frame()))
                .hasSize(4)
                .allSatisfy(retry -> assertThat(retry.details()).containsEntry("timeoutCode", 14));
    }

    @Test
    void aResendJustAfterItsAckIsNoLoss() throws IOException {
        Finding finding = finding("rereg-pd-receive", Rule.RETRANSMISSION);
        assertThat(finding.message()).contains("99 us after the reply", "crossed");
        assertThat(finding.details()).doesNotContainKeys("lossSide", "timeoutCode");
    }

    @Test
    void aReusedQpNamesItsEarlierConnection() throws IOException {
        Finding finding = finding("rereg-pd-receive", Rule.QP_REUSED);
        assertThat(finding.connection()).isEqualTo(2);
        assertThat(finding.message()).contains("after connection #1");
    }

    @Test
    void aNakIsAReplyAndAWrongPsnNoLoss() throws IOException {
        assertThat(finding("psn-mismatch", Rule.UNANSWERED).message()).startsWith("After the NAK in frame 2");
        assertThat(finding("psn-mismatch", Rule.RETRANSMISSION).details()).doesNotContainKey("lossSide");
    }

    @Test
    void repeatedReadRequestsCarryNoData() throws IOException {
        Finding finding = finding("lost-read-response", Rule.RETRANSMISSION);
        assertThat(finding.details())
                .containsEntry("packetsResent", 2L)
                .containsEntry("bytesResent", 0L)
                .containsEntry("bytesReadAgain", 2 * 9000L - 2 * 1024);
        assertThat(finding.message()).contains("The response was lost");
        assertThat(finding("lost-read-response", Rule.READ_RESUMED_WITHOUT_FIRST)
                        .evidence())
                .containsExactly(20L);
    }

    @Test
    void aWriteWhoseAckWasLostTakesUntilTheNextOne() throws IOException {
        assertThat(analyze("lost-ack").operations().get(0).latencyMicros()).isEqualTo(289_328);
    }

    @Test
    void aWriteRefusedPartWayFailsOnce() throws IOException {
        Connection.Operations writes = analyze("write-out-of-bounds")
                .connections()
                .get(0)
                .a()
                .operations()
                .get(0);
        assertThat(List.of(writes.completed(), writes.failed(), writes.unfinished()))
                .containsExactly(1L, 1L, 0L);
    }

    @Test
    void aPeerThatHearsNothingIsNotBlamedOnTheMtu() throws IOException {
        assertThat(finding("peer-silent", Rule.UNANSWERED).cause()).isNull();
    }

    @Test
    void theHabitOfASendThatIsTooLongPointsAtTheRefusedPacket() throws IOException {
        assertThat(finding("send-too-long", Rule.SEND_OVERFLOW_AS_OPERATIONAL).evidence())
                .containsExactly(2L);
    }

    @Test
    void nothingShowsThatAKeyWorkedOnUc() throws IOException {
        assertThat(analyze("uc").keys()).isEmpty();
    }

    @Test
    void cmMessagesAreNoOperations() throws IOException {
        assertThat(analyze("cm-no-listener").operations()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "cm-rping, ACK_REQUEST_UNRELIABLE",
        "lost-read-response, READ_RESUMED_WITHOUT_FIRST",
        "rc-any-interface, CAPTURE_DUPLICATE",
        "rereg-pd-receive, QP_REUSED",
        "rnr-recovered, RNR_THEN_SEQUENCE_NAK"
    })
    void aHarmlessNoteSaysSo(String name, Rule rule) throws IOException {
        assertThat(finding(name, rule).message()).endsWith("This is harmless.");
    }

    @Test
    void whatEndsAConnectionOrIsHeldToTheRulesIsNotHarmless() throws IOException {
        assertThat(finding("lost-empty-read-response", Rule.EMPTY_READ_REPEAT_UNANSWERED)
                        .message())
                .doesNotContain("harmless");
        Report strict = Captures.analyze(
                Captures.load(Captures.SAMPLES.resolve("rnr-recovered.pcap")), new AnalyzerOptions().strict(true));
        assertThat(Captures.finding(strict, Rule.RNR_THEN_SEQUENCE_NAK).message())
                .doesNotContain("harmless");
    }

    @Test
    void theReadmeQuotesTodaysReport() throws IOException {
        StringWriter text = new StringWriter();
        TextReport.write(analyze("rereg-pd-receive"), new PrintWriter(text), false, false);
        String readme = Files.readString(Captures.ROOT.resolve("README.md"));
        int start = readme.indexOf("FAILED:");
        assertThat(text.toString().lines())
                .containsSubsequence(readme.substring(start, readme.indexOf("```", start))
                        .lines()
                        .filter(line -> !line.equals("..."))
                        .toList());
    }
}
