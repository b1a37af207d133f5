package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.analyzer.Link.Host;
import io.roce4j.analyzer.Link.Refusal;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Operation;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every cause of silence, for data and for CM exchanges, must not depend on the addresses, the PSNs or the sizes. */
class SilenceTest {
    private static final int MTU = 4096;
    private static final int CM_RETRIES = 15;

    /** A WRITE of {@code size} bytes, or a CM exchange where that is negative. */
    record Setting(String a, String b, String third, int psn, int size) {
        boolean isCm() {
            return size < 0;
        }

        boolean isIpv6() {
            return a.contains(":");
        }
    }

    private final Wire wire = new Wire();
    private Setting setting;
    private Host a;
    private Host b;
    private Host third;
    private Supplier<FrameBuilder> there = () -> a.to(b);
    private UnaryOperator<byte[]> damage = UnaryOperator.identity();

    static Stream<Setting> all() {
        List<Setting> settings = new ArrayList<>();
        for (int size : new int[] {-1, 0, 61, 1024, 4096, 9000, 65_536}) {
            settings.add(new Setting("192.0.2.1", "192.0.2.2", "192.0.2.77", 0, size));
            settings.add(new Setting("203.0.113.254", "198.51.100.129", "198.51.100.1", Psn.MASK - 1, size));
            settings.add(new Setting("2001:db8::1", "2001:db8:ffff::8000:2", "2001:db8:1::2", 7_000_000, size));
        }
        return settings.stream();
    }

    static Stream<Setting> ipv4() {
        return all().filter(setting -> !setting.isIpv6());
    }

    static Stream<Setting> data() {
        return all().filter(setting -> !setting.isCm());
    }

    static Stream<Setting> cm() {
        return all().filter(Setting::isCm);
    }

    static Stream<Setting> jumbo() {
        return all().filter(setting -> setting.size() >= MTU && setting.size() % MTU == 0);
    }

    @ParameterizedTest
    @MethodSource("all")
    void aPeerWithoutRoce(Setting given) {
        use(given).tryInVain(request -> add(Link.refusal(Refusal.PORT_UNREACHABLE, b, a, request)));
        assertFails(Cause.PORT_UNREACHABLE, b.address());
    }

    @ParameterizedTest
    @MethodSource("all")
    void aRouterWithASmallerMtu(Setting given) {
        use(given).tryInVain(request -> add(Link.refusal(Refusal.TOO_LARGE, third, a, request)));
        assertFails(Cause.FRAME_TOO_LARGE, third.address(), "MTU of 1280");
    }

    @ParameterizedTest
    @MethodSource("all")
    void aRouterWithoutAWay(Setting given) {
        use(given).tryInVain(request -> add(Link.refusal(Refusal.HOST_UNREACHABLE, third, a, request)));
        assertFails(Cause.HOST_UNREACHABLE, third.address());
    }

    @ParameterizedTest
    @MethodSource("all")
    void aPeerThatIsDown(Setting given) {
        use(given).tryInVain(request -> add(Link.question(a, b)));
        assertFails(Cause.HOST_UNREACHABLE, b.address());
    }

    @ParameterizedTest
    @MethodSource("all")
    void anErrorAboutAnotherHostIsNoCause(Setting given) {
        use(given)
                .tryInVain(request -> add(Link.refusal(
                        Refusal.PORT_UNREACHABLE, third, a, a.to(third).build(new byte[12]))));
        assertFails(null);
    }

    @ParameterizedTest
    @MethodSource("all")
    void aStaleMac(Setting given) {
        use(given).add(Link.answer(b, a));
        there = () -> a.to(b).macs(a.mac(), third.mac());
        tryInVain(request -> {});
        assertFails(Cause.WRONG_MAC, "02:00:00:00:00:0c", "is at 02:00:00:00:00:0b");
    }

    @ParameterizedTest
    @MethodSource("all")
    void aZeroMac(Setting given) {
        there = () -> a.to(b).macs(a.mac(), 0);
        use(given).tryInVain(request -> {});
        assertFails(Cause.WRONG_MAC, "00:00:00:00:00:00");
    }

    @ParameterizedTest
    @MethodSource("all")
    void theSendersOwnMac(Setting given) {
        there = () -> a.to(b).macs(a.mac(), a.mac());
        use(given).tryInVain(request -> {});
        assertFails(Cause.WRONG_MAC, "own address");
    }

    @ParameterizedTest
    @MethodSource("all")
    void repliesToAStaleMac(Setting given) {
        use(given).add(Link.question(a, b));
        tryInVain(request -> reply(b.to(a).macs(b.mac(), third.mac())));
        assertFails(Cause.WRONG_MAC, "is at 02:00:00:00:00:0a");
    }

    @ParameterizedTest
    @MethodSource("ipv4")
    void aWrongIpChecksum(Setting given) {
        damage = SilenceTest::spoilIpChecksum;
        use(given).tryInVain(request -> {});
        assertFails(Cause.IP_CHECKSUM);
    }

    @ParameterizedTest
    @MethodSource("ipv4")
    void repliesWithAWrongIpChecksum(Setting given) {
        use(given).tryInVain(request -> reply(b.to(a)).damage = SilenceTest::spoilIpChecksum);
        assertFails(Cause.IP_CHECKSUM);
    }

    @ParameterizedTest
    @MethodSource("all")
    void repliesFromAnotherAddress(Setting given) {
        use(given).tryInVain(request -> reply(third.to(a)));
        assertFails(Cause.REPLY_FROM_OTHER_ADDRESS, third.address());
    }

    @ParameterizedTest
    @MethodSource("all")
    void repliesToTheSourcePort(Setting given) {
        int port = given.isIpv6() ? 56 : 36;
        use(given)
                .tryInVain(request -> reply(b.to(a).sourcePort(4791)).damage = frame -> {
                    frame[port] = (byte) 0xC0;
                    frame[port + 1] = 0;
                    return frame;
                });
        assertFails(Cause.REPLY_TO_WRONG_PORT, "49152");
    }

    @ParameterizedTest
    @MethodSource("all")
    void linkLocalAddresses(Setting given) {
        String prefix = given.isIpv6() ? "fe80::" : "169.254.0.";
        use(new Setting(prefix + 1, prefix + 2, prefix + 3, given.psn(), given.size()))
                .tryInVain(request -> {});
        assertFails(Cause.LINK_LOCAL_GID, prefix + 2);
    }

    @ParameterizedTest
    @MethodSource("all")
    void requestsInAVlanThatThePeerIsNotIn(Setting given) {
        there = () -> a.to(b).vlan(100, 3);
        use(given).add(Link.question(b, third));
        tryInVain(request -> {});
        assertFails(Cause.VLAN_MISMATCH, "VLAN 100", "untagged");
    }

    @ParameterizedTest
    @MethodSource("all")
    void repliesInAnotherVlan(Setting given) {
        there = () -> a.to(b).vlan(100, 3);
        use(given).tryInVain(request -> reply(b.to(a).vlan(200, 3)));
        assertFails(Cause.VLAN_MISMATCH, "VLAN 100", "VLAN 200");
    }

    @ParameterizedTest
    @MethodSource("data")
    void aResponderThatWaitsForAnotherPsn(Setting given) {
        use(given).request();
        wire.reply((given.psn() - 5000) & Psn.MASK, Syndrome.NAK_SEQUENCE, 0);
        wire.last().frame = b.to(a);
        wire.waitMillis(70);
        tryInVain(request -> {});
        assertFails(Cause.PSN_MISMATCH);
    }

    @ParameterizedTest
    @MethodSource("data")
    void aPeerWithoutThatQp(Setting given) {
        there = () -> a.to(b).vlan(0, 3); // A tag that carries only a priority is no VLAN.
        use(given).add(Link.answer(b, a));
        tryInVain(request -> {});
        Finding finding = assertFails(Cause.QP_NOT_READY, "QP 18");
        assertThat(finding.otherCauses()).isEqualTo(given.size() >= MTU ? List.of(Cause.FRAME_TOO_LARGE) : List.of());
    }

    @ParameterizedTest
    @MethodSource("jumbo")
    void aSwitchThatDropsLargeFramesInSilence(Setting given) {
        use(given).succeedOnce();
        tryInVain(request -> {});
        assertFails(Cause.FRAME_TOO_LARGE, "4096");
    }

    @ParameterizedTest
    @MethodSource("jumbo")
    void sizeIsNoCauseWhereSmallPacketsAreLostToo(Setting given) {
        use(new Setting(given.a(), given.b(), given.third(), given.psn(), given.size() + 8))
                .succeedOnce();
        tryInVain(request -> {});
        assertFails(null);
    }

    @ParameterizedTest
    @MethodSource("data")
    void lossInAPriorityWithoutPauses(Setting given) {
        there = () -> a.to(b).vlan(100, 0);
        use(given).succeedOnce();
        add(TroubleCases.pause(3, 100));
        request();
        wire.waitMillis(70);
        request();
        reply(b.to(a).vlan(100, 0));
        assertThat(wire.finding(Rule.RETRANSMISSION).cause()).isEqualTo(Cause.PRIORITY_UNPROTECTED);
    }

    @ParameterizedTest
    @MethodSource("all")
    void aOneWayCaptureThatEndsEarlyCannotTell(Setting given) {
        use(given);
        for (int sent = 0; sent < 5; sent++) {
            wire.waitMillis(70);
            request();
        }
        Report report = wire.analyze();
        assertThat(Captures.atLeast(Severity.ERROR, report)).isEmpty();
        assertThat(report.verdict()).contains("no reply was seen").doesNotContain("nothing failed");
    }

    @ParameterizedTest
    @MethodSource("cm")
    void anRtuShowsThatTheReplyCame(Setting given) {
        use(given).tryInVain(request -> {});
        wire.cm(true, CmMessage.of(CmType.RTU).set(CmField.RTU_LOCAL_ID, 1).set(CmField.RTU_REMOTE_ID, 2));
        wire.last().frame = a.to(b);
        assertThat(Captures.rules(wire.analyze())).containsExactly(Rule.CM_RETRY);
    }

    @ParameterizedTest
    @MethodSource("cm")
    void aRequesterThatStopsWaitingRefusesNobody(Setting given) {
        use(given).add(Link.refusal(Refusal.PORT_UNREACHABLE, b, a, request()));
        wire.cm(true, CmMessage.of(CmType.REJ).set(CmField.REJ_LOCAL_ID, 1).set(CmField.REJ_REASON, 4));
        wire.last().frame = a.to(b);
        assertThat(assertFails(Cause.PORT_UNREACHABLE).message()).contains("gave up");
    }

    @ParameterizedTest
    @MethodSource("data")
    void eightTriesToAMacThatIsAliveUnderAnotherAddressHaveFailed(Setting given) {
        use(given).add(Link.answer(new Host(third.address(), b.mac()), a));
        for (int sent = 0; sent < 8; sent++) {
            wire.waitMillis(70);
            request();
        }
        assertFails(null);
    }

    @ParameterizedTest
    @MethodSource("data")
    void aHostThatTalksToItselfHasItsOwnMac(Setting given) {
        use(given).there = () -> a.to(a);
        tryInVain(request -> {});
        assertThat(wire.finding(Rule.UNANSWERED).cause()).isNotEqualTo(Cause.WRONG_MAC);
    }

    @ParameterizedTest
    @MethodSource("data")
    void aMacThatHasJustCarriedTrafficIsNotWrong(Setting given) {
        use(given).add(Link.answer(b, a));
        there = () -> a.to(b).macs(a.mac(), third.mac());
        wire.responderQp++;
        succeedOnce();
        wire.responderQp--;
        wire.requesterQp++;
        tryInVain(request -> {});
        assertThat(wire.finding(Rule.UNANSWERED).cause()).isNotEqualTo(Cause.WRONG_MAC);
    }

    @ParameterizedTest
    @MethodSource("data")
    void thePeerDisconnectsWithWorkOpen(Setting given) {
        use(given).succeedOnce();
        wire.cm(false, CmMessage.of(CmType.DREQ).set(CmField.DREQ_REMOTE_QPN, wire.requesterQp));
        wire.last().frame = b.to(a);
        tryInVain(request -> {});
        assertThat(assertFails(Cause.PEER_DISCONNECTED, "DREQ").culprits()).containsExactly(b.address());
    }

    private SilenceTest use(Setting given) {
        setting = given;
        a = new Host(given.a(), 0x0200_0000_000AL);
        b = new Host(given.b(), 0x0200_0000_000BL);
        third = new Host(given.third(), 0x0200_0000_000CL);
        return this;
    }

    private void succeedOnce() {
        int psn = (setting.psn() - 1) & Psn.MASK;
        wire.send(psn);
        wire.last().frame = there.get();
        wire.ack(psn, 0);
        wire.last().frame = b.to(a);
    }

    /** Asks until the retries run out. {@code reaction} is given the first frame of each try. */
    private void tryInVain(Consumer<byte[]> reaction) {
        for (int sent = 0; sent <= (setting.isCm() ? CM_RETRIES : 7); sent++) {
            reaction.accept(request());
            wire.waitMillis(setting.isCm() ? 1000 : 70);
        }
        wire.waitMillis(1000);
        add(Link.answer(third, a)); // The capture goes on.
    }

    private byte[] request() {
        int first = wire.steps.size();
        if (setting.isCm()) {
            wire.cm(true, wire.req().set(CmField.REQ_MAX_CM_RETRIES, CM_RETRIES));
        } else {
            for (int i = 0; i < packets(); i++) {
                boolean last = i == packets() - 1;
                Operation middleOrLast = last ? Operation.WRITE_LAST : Operation.WRITE_MIDDLE;
                Operation operation = i > 0 ? middleOrLast : last ? Operation.WRITE_ONLY : Operation.WRITE_FIRST;
                wire.request(operation, (setting.psn() + i) & Psn.MASK, last ? setting.size() - i * MTU : MTU)
                        .reth(Wire.VA, Wire.KEY, setting.size())
                        .ackRequest(last);
            }
        }
        for (int i = first; i < wire.steps.size(); i++) {
            wire.steps.get(i).frame = there.get().identification(i);
            wire.steps.get(i).damage = damage;
        }
        return wire.steps.get(first).bytes();
    }

    private int packets() {
        return Math.max(1, (setting.size() + MTU - 1) / MTU);
    }

    private Wire.Step reply(FrameBuilder frame) {
        if (setting.isCm()) {
            wire.cm(
                    false,
                    CmMessage.of(CmType.REP)
                            .set(CmField.REP_LOCAL_ID, 2)
                            .set(CmField.REP_REMOTE_ID, 1)
                            .set(CmField.REP_QPN, wire.responderQp));
        } else {
            wire.ack((setting.psn() + packets() - 1) & Psn.MASK, 1);
        }
        wire.last().frame = frame.identification(wire.steps.size());
        return wire.last();
    }

    private void add(byte[] frame) {
        wire.other(frame);
    }

    private static byte[] spoilIpChecksum(byte[] frame) {
        return ViolationCases.flip(frame, 24, 1);
    }

    private Finding assertFails(Cause cause, String... evidence) {
        Report report = wire.analyze();
        assertThat(Captures.atLeast(Severity.ERROR, report))
                .extracting(Finding::rule)
                .as("%s", report.findings())
                .containsExactly(setting.isCm() ? Rule.CM_UNANSWERED : Rule.UNANSWERED);
        Finding finding = report.findings().get(0);
        assertThat(finding.cause()).as("%s", finding).isEqualTo(cause);
        assertThat(report.verdict()).startsWith("FAILED").contains(cause == null ? "Frame" : cause.id());
        Stream.of(evidence).forEach(text -> assertThat(finding.causeEvidence()).contains(text));
        return finding;
    }
}
