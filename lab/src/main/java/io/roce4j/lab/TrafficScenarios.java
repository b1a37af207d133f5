package io.roce4j.lab;

import java.util.List;

/** Scenarios in which every request succeeds. */
final class TrafficScenarios {
    static final List<Scenario> ALL = List.of(
            new Scenario("rc-every-operation", script -> everyOperation(script, 1024, "", "")),
            new Scenario("rc-any-interface", "any", script -> everyOperation(script, 1024, "", "")),
            new Scenario("rc-ipv6", script -> everyOperation(script, 4096, "tclass=106", "tclass=106")),
            new Scenario("rc-psn-wrap", TrafficScenarios::psnWrap),
            new Scenario("rc-pipelined", script -> pipelined(script, "", 0)),
            new Scenario("lossy-link", script -> pipelined(script, "timeout=16", 4)),
            new Scenario("rc-four-connections", TrafficScenarios::fourConnections),
            new Scenario("uc", TrafficScenarios::unreliableConnection),
            new Scenario("ud", TrafficScenarios::datagrams));

    private static final String RECEIVES = "recv off=2097152 len=65536 count=";
    private static final List<String> OPERATIONS = List.of("send", "write", "write_imm", "read", "faa");

    private TrafficScenarios() {}

    private static void everyOperation(Script script, int mtu, String optionsOfA, String optionsOfB) {
        script.open("rc", "mtu=" + mtu + " " + optionsOfA, "mtu=" + mtu + " " + optionsOfB);
        script.b(RECEIVES + 16);
        for (int length : new int[] {0, script.between(1, 4), mtu, 3 * mtu + script.between(1, mtu)}) {
            script.complete("op=send len=" + length);
            script.complete("op=write va=0x10002000 len=" + length);
            script.complete("op=read va=0x10001000 off=3145728 len=" + length);
        }
        for (int length : new int[] {script.between(1, 200), 2 * mtu + script.between(1, mtu)}) {
            script.complete("op=send_imm imm=12648430 solicited=1 len=" + length);
            script.complete("op=write_imm imm=7 va=0x10002000 len=" + length);
        }
        script.complete("op=faa len=8 value=5");
        script.complete("op=cas len=8 value=5 swap=9");
        script.b("poll count=8");
        script.a("recv off=2097152 len=4096");
        script.b("post op=send len=" + script.between(1, 200));
        script.b("poll");
    }

    private static void psnWrap(Script script) {
        int psn = (1 << 24) - script.between(5, 30);
        everyOperation(script, 256, "sq_psn=" + psn, "rq_psn=" + psn);
    }

    /** No READ is empty: rxe 6.12 never answers the repeat of one. */
    private static void pipelined(Script script, String options, int lossPercent) {
        script.open("rc", options);
        script.b(RECEIVES + 48);
        if (lossPercent > 0) {
            int every = 100 / lossPercent;
            // Periods that drift against each other lose different packets of each resend, and the same in every run.
            script.dropRequests("numgen inc mod " + (every + 4) + " == " + script.between(3, every));
            script.dropReplies("numgen inc mod " + (every - 2) + " == " + script.between(3, every - 3));
        }
        for (int batch = 0; batch < 6; batch++) {
            for (int i = 0; i < 8; i++) {
                String operation = OPERATIONS.get(script.between(0, OPERATIONS.size() - 1));
                int length = operation.equals("faa") ? 8 : script.between(1, i % 2 == 0 ? 1024 : 9000);
                script.post("op=" + operation + " va=0x10002000 len=" + length);
            }
            script.a("poll count=8 ms=60000");
        }
    }

    private static void fourConnections(Script script) {
        int psn = script.between(0, 100_000);
        for (int qp = 0; qp < 4; qp++) {
            String mtu = qp % 3 == 0 ? "mtu=512" : "mtu=2048";
            if (qp == 0) {
                script.open("rc", mtu + " sq_psn=" + psn, mtu + " rq_psn=" + psn);
            } else {
                script.create(qp, "rc");
                script.connect(qp, mtu + " sq_psn=" + psn, mtu + " rq_psn=" + psn);
            }
        }
        int length = script.between(4200, 7000);
        for (int i = 0; i < 12; i++) {
            script.post(
                    "qp=" + i % 4 + " count=3 len=" + length + (script.between(0, 1) == 0 ? " op=write" : " op=read"));
        }
        for (int qp = 0; qp < 4; qp++) {
            script.a("poll count=9 ms=30000 qp=" + qp);
        }
    }

    private static void unreliableConnection(Script script) {
        script.open("uc", "");
        script.b(RECEIVES + 8);
        for (int length : new int[] {0, script.between(1, 4), 1024, script.between(2049, 3072)}) {
            script.complete("op=send len=" + length);
            script.complete("op=write_imm imm=" + length + " len=" + length);
        }
        script.b("poll count=8");
    }

    private static void datagrams(Script script) {
        script.open("ud", "");
        script.b("recv off=2097152 len=4200 count=4");
        String target = " peer=" + script.remoteAddress() + " dqpn=" + script.remoteQpn();
        for (int length : new int[] {0, script.between(1, 4), script.between(5, 4000)}) {
            script.complete("op=send len=" + length + target);
        }
        script.complete("op=send_imm len=4096 imm=9" + target);
        script.b("poll count=4");
    }
}
