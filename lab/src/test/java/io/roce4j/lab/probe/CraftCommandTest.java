package io.roce4j.lab.probe;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.lab.Loopback;
import io.roce4j.lab.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CraftCommandTest {
    private static final String PACKET = "write data=c15c0289ec va=0x1000 rkey=0x1234 imm=7 --qpn 17";

    /** As scapy builds it, with its ICRC and IP checksum. */
    private static final String FRAME =
            "020000000002020000000001080045000048000040004011b6a1c0000201c0000202c00012b700340000"
                    + "0b30ffff00000011800000000000000000001000000012340000000500000007c15c0289ec000000ce1594bb";

    @TempDir
    Path directory;

    private static Program craft(String line) {
        return new Program(Loopback.java("cli.Main", "craft " + line));
    }

    @Test
    void onePacketFitsOnTheCommandLine() {
        assertThat(craft(PACKET).succeed().strip()).isEqualTo(FRAME);
    }

    @Test
    void aWordIsLastThenKeepThenDataWithTheFirstByteLowest() throws IOException {
        Path words = directory.resolve("one.mem");
        craft(PACKET + " -w " + words).succeed();
        assertThat(Files.readAllLines(words))
                .hasSize(12)
                .contains("0ff0002020000000002")
                .endsWith("13f0000bb9415ce0000");
    }

    @Test
    void aMistakeIsPlacedAndWritesNothing() {
        Program program = craft("write lenght=8 -w " + directory.resolve("none.pcap"));
        assertThat(program.exitStatus()).isEqualTo(2);
        assertThat(program.output()).contains("1:9: 'lenght=' has no place here");
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    @Tag("external")
    void tsharkReadsTheFieldsOfAScript() throws IOException {
        Path script = Files.writeString(directory.resolve("a.roce"), """
                > read length=2*mtu at=8 ttl=9 vlan=5
                < read-data bytes=2*mtu
                wait 1ms
                > fetch-add add=3 pkey=0x8001
                > rnr-nak psn=-1 timer=12 msn=4
                """);
        Path capture = directory.resolve("a.pcap");
        craft(script + " --psn 0xffffff --va 0x100 -w " + capture).succeed();
        List<String> command =
                new ArrayList<>(List.of("tshark", "-r", capture.toString(), "-Tfields", "-Eseparator=,"));
        Stream.of("frame.time_relative", "vlan.id", "ip.ttl").forEach(field -> command.add("-e" + field));
        Stream.of("bth.opcode", "bth.psn", "bth.p_key", "reth.dmalen", "atomiceth.swapdt", "aeth.syndrome", "aeth.msn")
                .forEach(field -> command.add("-einfiniband." + field));
        assertThat(new Program(new ProcessBuilder(command)).succeed().lines())
                .endsWith(
                        "0.000000000,5,9,12,16777215,65535,2048,,,",
                        "0.001001000,,64,20,1,32769,,3,,",
                        "0.001002000,,64,17,16777214,65535,,,44,4");
    }
}
