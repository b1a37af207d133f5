package io.roce4j.lab.probe;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.roce4j.lab.Loopback;
import io.roce4j.probe.CaseResult;
import io.roce4j.probe.CaseResult.Outcome;
import io.roce4j.probe.FuzzReport;
import io.roce4j.probe.Fuzzer;
import io.roce4j.probe.Probe;
import io.roce4j.probe.ProbeCase;
import io.roce4j.probe.ProbeReport;
import io.roce4j.probe.Target;
import io.roce4j.tools.agent.Agent;
import io.roce4j.transport.Access;
import io.roce4j.transport.Counter;
import io.roce4j.transport.Device;
import io.roce4j.transport.Endpoint;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The ways to a remote peer, over real UDP, with our own device as the peer. */
@EnabledOnOs(OS.LINUX)
class RemoteTargetTest {
    /** Our own device, behind the commands of verbs-shell. */
    private static final String AGENT = Loopback.java("cli.Main", "agent --bind " + Loopback.PEER).command().stream()
            .collect(Collectors.joining("' '", "'", "'"));

    /** A device that does not keep its protection domains apart. */
    private static final String FAULTY_AGENT = "sed -u 's/ pd=1/ pd=0/' | " + AGENT;

    private static Target withAgent(String command) throws IOException {
        return Target.withAgent(InetAddress.getByName(Loopback.LOCAL), InetAddress.getByName(Loopback.PEER), command)
                .timeout(Duration.ofSeconds(20))
                .quietTime(Duration.ofMillis(2));
    }

    private static List<ProbeCase> cases(String... names) {
        return Probe.select(Probe.standardCases(), List.of(names), List.of());
    }

    private static List<String> names(List<CaseResult> results) {
        return results.stream().map(result -> result.probeCase().name()).toList();
    }

    @Test
    void throughAnAgentOurDevicePassesAndDangerousCasesAreHeldBack() throws IOException {
        ProbeReport report = Probe.run(
                withAgent(AGENT), cases("window", "state", "header", "ud", "access/rereg*", "extended/atomic-write"));

        assertThat(report.with(Outcome.FAIL)).as(report.toText()).isEmpty();
        assertThat(names(report.with(Outcome.SKIP)))
                .containsExactlyInAnyOrder(
                        "window/invalidate-free",
                        "header/xrc-opcode",
                        "header/short-bth",
                        "header/short-reth",
                        "header/undefined-opcode-15",
                        "header/undefined-opcode-18",
                        "header/undefined-opcode-1f",
                        "extended/atomic-write");
    }

    /** As root, on a network of its own with Ethernet's MTU. The device would refuse the WRITE, if it got it. */
    @Test
    @Tag("external")
    void aPacketThatCannotLeaveIsNotTakenForSilence(@TempDir Path directory) throws Exception {
        Path script = Files.writeString(directory.resolve("long.roce"), "> write bytes=2048\n< silence\n");
        List<String> command = new ArrayList<>(
                List.of("unshare", "--net", "sh", "-c", "ip link set lo up mtu 1500 && exec \"$@\"", "sh"));
        command.addAll(Loopback.java("cli.Main", "probe --json --bind " + Loopback.LOCAL + " --peer " + Loopback.PEER)
                .command());
        command.addAll(List.of("--agent", AGENT, "--script", script.toString()));
        Process probe = new ProcessBuilder(command).redirectErrorStream(true).start();

        assertThat(probe.getInputStream()).asString(UTF_8).contains("\"skip\"", "EMSGSIZE");
        assertThat(probe.waitFor()).isEqualTo(2);
    }

    @Test
    void askedForTheyRunAndAFaultyDeviceFails() throws IOException {
        ProbeReport report = Probe.run(
                withAgent(FAULTY_AGENT).allowDangerous(),
                cases("window/invalidate-free", "header/short*", "extended/atomic-write", "access/write-other-pd"));

        assertThat(report.with(Outcome.SKIP)).isEmpty();
        assertThat(names(report.with(Outcome.FAIL))).containsExactly("access/write-other-pd");
    }

    @Test
    void theFuzzerFindsShrinksSavesAndReplaysAFault(@TempDir Path directory) throws IOException {
        FuzzReport report = new Fuzzer(withAgent(FAULTY_AGENT).timeout(Duration.ofSeconds(2)))
                .seed(1)
                .packets(5000)
                .run();
        report.saveFailures(directory);
        Path sequence = directory.resolve("fuzz-1-1.roce");

        assertThat(report.failures()).singleElement().satisfies(failure -> {
            assertThat(failure.isRepeatable()).isTrue();
            assertThat(failure.steps()).isLessThan(10);
        });
        assertThat(sequence).content().contains(" pd=1");
        assertThat(directory.resolve("fuzz-1-1.pcapng")).isNotEmptyFile();
        assertThat(new Fuzzer(withAgent(FAULTY_AGENT)).replay(sequence).failures())
                .hasSize(1);
        assertThat(new Fuzzer(Target.self()).replay(sequence).failures()).isEmpty();
    }

    @Test
    void withoutAnAgentTheCasesThatEndTheQpComeLast() throws IOException {
        InetAddress local = InetAddress.getByName(Loopback.LOCAL);
        try (Device device = Device.open(InetAddress.getByName(Loopback.PEER))) {
            ProtectionDomain domain = device.allocateDomain();
            MemoryRegion region = domain.register(Memory.allocate(4096), Access.readWrite());
            QueuePair qp = domain.createQueuePair(QpConfig.of(QpType.RC, device.createCompletionQueue(4)));
            qp.connect(new Endpoint(local, 77, 5000), new QpAttributes().pathMtu(1024));
            // The PSN is wrong on purpose: the first NAK tells the right one.
            Target target = Target.withQueuePair(
                            local, device.address(), qp.number(), 6000, region.rkey(), region.address())
                    .rate(200)
                    .timeout(Duration.ofSeconds(1));
            long start = System.nanoTime();

            ProbeReport report = Probe.run(
                    target, cases("order/*-alone", "read/after-write", "atomic/fetch-add", "psn/gap*", "send/only"));

            assertThat(device.counters().get(Counter.PACKETS_RECEIVED) - 1)
                    .as("packets at 200 a second")
                    .isLessThanOrEqualTo((System.nanoTime() - start) / 5_000_000);
            assertThat(report.with(Outcome.FAIL)).as(report.toText()).isEmpty();
            assertThat(names(report.with(Outcome.PASS)))
                    .contains("read/after-write", "atomic/fetch-add", "psn/gap")
                    .endsWith("order/write-middle-alone");
            assertThat(report.toText()).contains("skipped: needs an agent", "2 skipped: an earlier case ended the QP");
        }
    }

    @Test
    void throughAnAgentOurRequesterPasses() throws IOException {
        ProbeReport report = Probe.run(
                withAgent(AGENT),
                cases(
                        "requester/*-nak",
                        "requester/read*",
                        "requester/*swap",
                        "requester/wrap*",
                        "requester/no-retries"));
        assertThat(report.with(Outcome.PASS)).as(report.toText()).hasSameSizeAs(report.results());
    }

    /** Our own device stands in for a board. The two commands reach its verbs through named pipes. */
    @Test
    void commandsResetAFixedDeviceAndMakeItSend(@TempDir Path directory) throws Exception {
        Path in = directory.resolve("in");
        Path out = directory.resolve("out");
        assertThat(new ProcessBuilder("mkfifo", in.toString(), out.toString())
                        .start()
                        .waitFor())
                .isZero();
        String call = "call() { echo \"$*\" >'" + in + "'; grep -q ^ok '" + out + "'; }; ";
        String connect = "connect timeout=0 dqpn=9 rq_psn=77 sq_psn=5 peer=" + Loopback.LOCAL;
        try (Device device = Device.open(InetAddress.getByName(Loopback.PEER))) {
            Agent verbs = new Agent(device, System.err::println);
            int key = Integer.parseUnsignedInt(verbs.execute("mr len=8192").split("[ =]")[2]);
            int qp = Integer.parseInt(verbs.execute("qp").split("=")[1]);
            verbs.execute(connect);
            FutureTask<Void> board = new FutureTask<>(() -> {
                for (String line = Files.readString(in); !line.isEmpty(); line = Files.readString(in)) {
                    Files.writeString(out, verbs.execute(line));
                }
                return null;
            });
            new Thread(board).start();
            Target target = Target.withQueuePair(
                            InetAddress.getByName(Loopback.LOCAL), device.address(), qp, 77, key, 0x10000000)
                    .keyLength(8192)
                    .timeout(Duration.ofSeconds(20))
                    .resetCommand(call + "call modify state=0 && call " + connect)
                    .sendCommand(
                            call + "call post op=$ROCE_OP off=$ROCE_OFF len=$ROCE_LEN va=$ROCE_VA rkey=$ROCE_RKEY");
            try {
                ProbeReport report = Probe.run(
                        target,
                        cases(
                                "access/*-wrong-tag",
                                "bounds",
                                "write/four-packets",
                                "requester/read-long",
                                "requester/*-nak"));
                assertThat(report.with(Outcome.PASS)).as(report.toText()).hasSameSizeAs(report.results());
                assertThat(report.toText()).doesNotContain("note:");
            } finally {
                Files.writeString(in, "");
            }
            board.get();
        }
    }

    @Test
    void anAgentThatEndsOrBabblesIsReported() {
        assertThatThrownBy(() -> Probe.run(withAgent("exit 0"), cases("write/only")))
                .isInstanceOf(IOException.class)
                .hasMessageStartingWith("the agent ended before it answered");
        assertThatThrownBy(() -> Probe.run(withAgent("echo Welcome; cat"), cases("write/only")))
                .hasMessageContaining("'Welcome', which is no reply of verbs-shell");
        assertThatThrownBy(() -> Probe.run(withAgent("cat /dev/zero"), cases("write/only")))
                .hasMessageContaining("???', which is no reply of verbs-shell");
    }

    @Test
    void anAgentLostOnTheWayFailsOneCaseAndSkipsTheRest() throws IOException {
        ProbeReport report = Probe.run(
                withAgent("sed -u '/^recv/Q' | " + AGENT), cases("write/only", "write/immediate", "read/only"));

        assertThat(report.results())
                .extracting(CaseResult::outcome)
                .containsExactly(Outcome.PASS, Outcome.FAIL, Outcome.SKIP);
    }

    @Test
    void onlyOneHostCanBeNamed() throws IOException {
        InetAddress local = InetAddress.getByName(Loopback.LOCAL);

        assertThatThrownBy(() -> Target.withAgent(InetAddress.getByName("0.0.0.0"), local, "true"))
                .hasMessage("0.0.0.0 is not the address of one host");
        assertThatThrownBy(() -> Target.withAgent(local, local, "true")).hasMessageContaining("must differ");
    }
}
