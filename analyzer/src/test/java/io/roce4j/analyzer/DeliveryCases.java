package io.roce4j.analyzer;

import io.roce4j.codec.Operation;
import io.roce4j.codec.Transport;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import java.util.Map;

/** A case for each rule about work that does not arrive, has no result, or is slow without loss. */
final class DeliveryCases {
    private static final Link.Host A = new Link.Host(Wire.A, 0x0200_0000_000AL);
    private static final Link.Host B = new Link.Host(Wire.B, 0x0200_0000_000BL);

    private DeliveryCases() {}

    static void addTo(Map<Rule, RuleCase> cases) {
        cases.put(Rule.UNDELIVERABLE, (w, bad) -> {
            w.fromA(Operation.SEND_ONLY.on(Transport.UD), 1).deth(7, 17);
            w.last().frame = A.to(B);
            byte[] refused = bad ? w.last().bytes() : B.to(A).build(new byte[12]);
            w.other(Link.refusal(Link.Refusal.PORT_UNREACHABLE, B, A, refused));
        });
        cases.put(Rule.DISCONNECTED, (w, bad) -> {
            StorageWire queue = new StorageWire(w).warmUp().read(1);
            if (!bad) {
                queue.complete(1, 0);
            }
            w.cm(false, CmMessage.of(CmType.DREQ).set(CmField.DREQ_REMOTE_QPN, w.requesterQp));
        });
        cases.put(Rule.STILL_WAITING, (w, bad) -> {
            w.warmUp().send(100).ackRequest(true);
            w.waitMillis(bad ? 1.1 : 0.9).other(Link.answer(B, A));
        });
        cases.put(Rule.RESULTS_UNSEEN, (w, bad) -> {
            StorageWire client = new StorageWire(w);
            for (int xid = 1; xid <= 4; xid++) {
                client.call(xid).reply(xid, 8, 5);
            }
            w.steps.get(w.steps.size() - 2).snapLength = bad ? 109 : 110;
        });
        cases.put(Rule.ADDRESS_UNRESOLVED, (w, bad) -> {
            w.warmUp();
            for (int i = 0; i < (bad ? 3 : 2); i++) {
                w.other(Link.question(A, new Link.Host("192.0.2.9", 0)));
            }
        });
        cases.put(Rule.ONE_SOURCE_PORT, (w, bad) -> {
            for (int i = 0; i < 4 * 256; i++) {
                w.responderQp = 18 + i % 4;
                w.request(Operation.WRITE_ONLY, i / 4, 1024);
                w.last().frame.sourcePort(bad || i % 4 > 0 ? 50_000 : 50_001);
            }
        });
        cases.put(Rule.ONE_READ_AT_A_TIME, (w, bad) -> {
            for (int psn = 0; psn < 40; psn += 2) {
                w.read(psn, 8);
                if (bad) {
                    w.response(Operation.READ_RESPONSE_ONLY, psn, 8, psn + 1);
                }
                w.read(psn + 1, 8);
                if (!bad) {
                    w.response(Operation.READ_RESPONSE_ONLY, psn, 8, psn + 1);
                }
                w.response(Operation.READ_RESPONSE_ONLY, psn + 1, 8, psn + 2);
            }
        });
    }
}
