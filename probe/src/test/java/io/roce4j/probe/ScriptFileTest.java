package io.roce4j.probe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScriptFileTest {
    @TempDir
    Path directory;

    private List<ProbeCase> read(String text) throws IOException {
        return Probe.readScript(Files.writeString(directory.resolve("mine.roce"), text));
    }

    private ProbeReport run(String lines) throws IOException {
        return Probe.run(Target.self(), read(lines.replace("; ", "\n")));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '!', textBlock = """
            > wirte                        ! 1:3: 'wirte' is none of: ack,
            > write; < ack  pns=0          ! 2:8: 'pns=' has no place here; this line takes psn=
            > write bytes=9000             ! 1:15: the value must be from 0 to 8192, not 9000
            > write bytes=2*mut            ! 1:17: 'mut' is neither a number nor a variable
            > write bytes=(8               ! 1:17: ')' is missing
            > write bytes=1/0              ! 1:15: '1/0' is no whole number
            > write va=0x10000000000000000 ! 1:12: '0x10000000000000000' is no whole number
            > write psn=1 psn=2            ! 1:15: psn is given twice
            > write-middle at=8            ! 1:16: 'at=' has no place here
            > write-first imm=1            ! 1:19: WRITE First has no form with this field
            > write data=abc               ! 1:14: bytes are written as pairs
            > write qpn=1                  ! 1:1: only roce craft can change the destination QP
            > write key=window             ! 1:1: the script names the key WINDOW before it exists
            > write bytes=8 lands=99999    ! 1:1: the script names 8 bytes at offset 99999
            > write; < ack |               ! 2:8: the packet is missing
            > write; set mtu=256           ! 2:1: a script's set-up comes before its first step
            wait 5                         ! 1:6: a time needs its unit
            repeat 2; > write              ! 1:1: this repeat has no end
            completion request=0           ! 1:1: no request 0 has been posted
            > write; case a                ! 1:1: this line belongs to no case
            case a; > write; case a        ! 3:1: two cases are named a
            case ../a; > write             ! 1:1: a case's name is
            """)
    void aMistakeIsReportedWithItsLineAndColumn(String lines, String message) {
        assertThatThrownBy(() -> run(lines))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("mine.roce:" + message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '!', textBlock = """
            > write; < ack credits=6                                        ! credits 6], got [ACK
            > read length=2; < read-response data=0000                      ! data 0000], got
            post write; < send                                              ! expected [RC SEND Only, psn 0], got [RC WRITE Only
            post write; < write after=1ms                                   ! came after 0us, sooner than 1ms
            post write; < write; < write within=timeout/2                   ! got silence
            post write; < write; < silence for=2*timeout                    ! expected silence, got [RC WRITE Only
            post write; < write; completion request=0                       ! got no completion
            post write; < write; > ack; completion request=0 failed         ! request=0 failed], got: request 0 done
            post write; < write; > ack; wait 1us; completion none           ! expected no completion
            post read bytes=8; < read; > read-response bytes=8; completion request=0 ! memory has
            """)
    void whatIsUntrueFails(String lines, String complaint) throws IOException {
        assertThat(run(lines).results().get(0).message()).contains(complaint);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '!', textBlock = """
            > write bytes=8 at=16; < ack                   ! the packet of line 1 does not say where its payload goes; if it is to be stored, add lands=16
            > write bytes=8 flip=1 may-land=0; < nak-access ! add the line qp-ends
            """)
    void whatAScriptForgetsIsNamed(String lines, String hint) throws IOException {
        assertThat(run(lines).toText()).contains(hint);
    }

    @Test
    void aFileAsPeopleSaveItMeansTheSame() throws IOException {
        String text = "\uFEFF# mine\r\n\r\n\t>WRITE_ONLY\u00A0 bytes = 0X8\tlands=0 # stored\r\n<ack  msn=1 \r\n";
        assertThat(Probe.run(Target.self(), read(text)).results())
                .singleElement()
                .hasToString("PASS mine");
    }

    @Test
    void aPrintedCaseCanBeReadAgain() throws IOException {
        for (ProbeCase original : Probe.standardCases()) {
            String text = Probe.scriptOf(original).orElseThrow();
            assertThat(Probe.scriptOf(read(text).get(0))).contains(text);
        }
    }

    @Test
    void aCaseKnowsWhatItNeeds() throws IOException {
        assertThat(Probe.needs(read("> fetch-add flip=1\n< nak-access\nqp-ends").get(0), 1024))
                .containsExactly(Need.RESET, Need.RESPONDER, Need.ATOMIC, Need.NAKS);
        assertThat(Probe.needs(read("post read\nwait timeout").get(0), 1024))
                .containsExactly(Need.REQUESTER, Need.READ, Need.EMPTY, Need.RETRANSMISSION, Need.ACK_TIMEOUT);
        assertThat(Probe.needs(read("post-receive\n> write cut=6").get(0), 1024))
                .containsExactly(Need.RESPONDER, Need.EMPTY, Need.RECEIVES, Need.DANGEROUS);
    }

    @Test
    void aKnownFailureIsNoSurpriseAndItsRepairIs() throws IOException {
        List<ProbeCase> cases = read("case known\n> write\ncase repaired\n> write\n< ack\ncase new\n> write");
        ProbeReport report = Probe.run(Target.self(), cases);
        report.expectFailures(
                Probe.select(cases, Files.writeString(directory.resolve("known"), "known # ticket 7\r\n\r\nrep*")));
        assertThat(report.surprises())
                .extracting(result -> result.probeCase().name())
                .containsExactly("repaired", "new");
        assertThat(report.toText())
                .contains("2 failed (1 as expected)", "mine.roce")
                .doesNotContain("FAIL known");
        assertThat(report.toJUnitXml()).contains("failures=\"2\"", "skipped=\"1\"");
    }
}
