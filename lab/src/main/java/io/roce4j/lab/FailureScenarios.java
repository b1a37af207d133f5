package io.roce4j.lab;

import java.util.List;

/** Scenarios in which a request is refused, or a chosen packet is lost. The path MTU is 1024 unless set. */
final class FailureScenarios {
    static final List<Scenario> ALL = List.of(
            new Scenario("atomic-not-enabled", FailureScenarios::atomicNotEnabled),
            new Scenario("lost-ack", FailureScenarios::lostAck),
            new Scenario("lost-empty-read-response", FailureScenarios::lostEmptyReadResponse),
            new Scenario("lost-read-response", "tap-a", FailureScenarios::lostReadResponse),
            new Scenario("lost-request", FailureScenarios::lostRequest),
            new Scenario("lost-request-seen-at-responder", "tap-b", FailureScenarios::lostRequest),
            new Scenario("mtu-mismatch", FailureScenarios::mtuMismatch),
            new Scenario("peer-silent", FailureScenarios::peerSilent),
            new Scenario("psn-mismatch", FailureScenarios::psnMismatch),
            new Scenario("rereg-access", FailureScenarios::reregAccess),
            new Scenario("rereg-pd-receive", FailureScenarios::reregPdReceive),
            new Scenario("rnr-exhausted", FailureScenarios::rnrExhausted),
            new Scenario("rnr-recovered", FailureScenarios::rnrRecovered),
            new Scenario("send-too-long", FailureScenarios::sendTooLong),
            new Scenario("window-key-from-region", FailureScenarios::windowKeyFromRegion),
            new Scenario("window-type1-rebound", FailureScenarios::windowRebound),
            new Scenario("window-type2-stale-key", FailureScenarios::windowStaleKey),
            new Scenario("write-out-of-bounds", FailureScenarios::writeOutOfBounds));

    /** Gives up after two seconds, which is still more than a busy guest needs to answer. */
    private static final String IMPATIENT = "timeout=17 retry=3";

    private FailureScenarios() {}

    private static String onlyPacket(int index) {
        return "numgen inc mod 1000000 == " + index;
    }

    private static String shortWrite(Script script) {
        return "op=write len=" + script.between(1, 1000);
    }

    private static void atomicNotEnabled(Script script) {
        script.open("rc", "", "access=wr");
        script.complete(shortWrite(script));
        script.complete("op=faa len=8 value=1");
    }

    private static void lostAck(Script script) {
        script.open("rc", "timeout=17");
        script.dropReplies(onlyPacket(0));
        script.complete("op=write len=" + script.between(1025, 4000));
        script.complete("op=faa len=8 value=1");
        script.b("dump len=8");
    }

    private static void lostEmptyReadResponse(Script script) {
        script.open("rc", IMPATIENT);
        script.complete(shortWrite(script));
        script.dropReplies("@th,64,8 0x10 " + onlyPacket(0));
        script.complete("op=read len=0");
    }

    private static void lostReadResponse(Script script) {
        script.open("rc", "timeout=17");
        script.dropReplies(onlyPacket(script.between(1, 4)));
        script.complete("op=read len=" + script.between(7000, 12_000), 2);
    }

    private static void lostRequest(Script script) {
        script.open("rc", "timeout=17");
        script.dropRequests(onlyPacket(script.between(1, 4)));
        script.complete("op=write len=" + script.between(7000, 12_000), 2);
    }

    private static void mtuMismatch(Script script) {
        script.open("rc", "mtu=4096", "mtu=" + (512 << script.between(1, 2)));
        script.complete(shortWrite(script));
        script.complete("op=write len=" + script.between(4097, 12_000));
    }

    private static void peerSilent(Script script) {
        script.open("rc", IMPATIENT);
        script.complete(shortWrite(script));
        script.dropRequests("");
        script.complete("op=write len=" + script.between(1025, 4000), 2);
    }

    private static void psnMismatch(Script script) {
        int expected = script.between(0, 1 << 22);
        int sent = expected + script.between(1000, 1 << 22);
        script.open("rc", IMPATIENT + " sq_psn=" + sent, IMPATIENT + " rq_psn=" + expected);
        script.complete(shortWrite(script));
    }

    private static void reregAccess(Script script) {
        script.open("rc", "");
        int length = script.between(1, 1000);
        script.complete("op=write len=" + length);
        script.b("rereg access=lr");
        script.complete("op=read len=" + length);
        script.complete("op=write len=" + length, 3);
        script.b("query");
    }

    private static void reregPdReceive(Script script) {
        script.open("rc", "");
        String send = "op=send len=" + script.between(1, 1000);
        script.b("recv len=4096 count=4");
        script.complete(send);
        script.b("poll");
        script.b("rereg pd=1");
        script.complete(send, 3);
        script.b("poll count=3");
        script.b("recv id=50 len=4096");
        script.b("poll ms=500");
        script.b("query");
        script.b("rereg pd=0");
        script.a("modify state=0");
        script.b("modify state=0");
        script.connect(0, "", "");
        script.b("recv len=4096");
        script.complete(send);
        script.b("poll");
    }

    private static void rnrExhausted(Script script) {
        script.open("rc", "rnr_timer=22 rnr_retry=" + script.between(3, 6));
        script.complete("op=send len=" + script.between(1, 1000));
    }

    private static void rnrRecovered(Script script) {
        script.open("rc", "rnr_timer=26");
        try (PacketRule replies = script.countReplies()) {
            script.post("op=send count=2 len=" + script.between(1025, 4000));
            replies.awaitPacket();
        }
        script.b("recv len=4096 count=2");
        script.a("poll count=2 ms=30000");
    }

    private static void sendTooLong(Script script) {
        script.open("rc", "");
        int room = script.between(1025, 3000);
        script.b("recv len=" + room);
        script.complete("op=send len=" + (room + script.between(1, 2000)));
        script.b("poll");
    }

    private static void windowKeyFromRegion(Script script) {
        script.open("rc", "");
        script.window(2);
        String write = shortWrite(script);
        script.complete(write);
        long wrongKey = Script.nextKey(script.regionKey());
        script.b("post op=bind len=8192 rkey=" + wrongKey);
        script.b("poll");
        script.complete(write + " rkey=" + wrongKey);
    }

    private static void windowRebound(Script script) {
        script.open("rc", "");
        script.window(1);
        String write = shortWrite(script) + " rkey=";
        long firstKey = Script.number(script.b("bind1 len=8192"), "rkey");
        script.b("poll");
        script.complete(write + firstKey);
        long secondKey = Script.number(script.b("bind1 len=8192"), "rkey");
        script.b("poll");
        script.complete(write + secondKey);
        script.complete(write + firstKey);
    }

    private static void windowStaleKey(Script script) {
        script.open("rc", "");
        long key = Script.nextKey(script.window(2));
        script.b("post op=bind off=4096 len=8192 rkey=" + key);
        script.b("poll");
        String range = " va=0x10001000 len=" + script.between(1, 4000) + " rkey=" + key;
        script.complete("op=write" + range);
        script.complete("op=read" + range);
        script.b("recv len=64");
        script.complete("op=send_inv len=" + script.between(0, 64) + " inv=" + key);
        script.b("poll");
        script.complete("op=write" + range);
    }

    private static void writeOutOfBounds(Script script) {
        script.open("rc", "");
        int length = script.between(1025, 4000);
        script.complete("op=write len=" + length);
        script.complete("op=write len=" + length + " va=" + (Endpoint.BASE + (16 << 20) - script.between(1, 1000)));
    }
}
