package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Decoder;
import io.roce4j.analyzer.internal.decode.IcrcDiagnosis;
import io.roce4j.analyzer.internal.decode.IcrcFault;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.FindingListeners;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.findings.Settings;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.codec.capture.Frame;
import java.util.List;

/** Words a wrong ICRC: for an analysis, or for one frame by itself. */
public final class IcrcFindings {
    private final Decoder decoder = new Decoder();
    private final FindingListeners nobody = new FindingListeners(new Settings());

    /** The finding for a frame's wrong ICRC, if it has one, with the mistake that gives that value. */
    public List<Finding> of(Frame frame) {
        decoder.frames().hold(frame, 1);
        decoder.decode();
        nobody.moveTo(1);
        Findings findings = new Findings(nobody);
        for (int i = 0; i < decoder.size(); i++) {
            Packet packet = decoder.packet(i);
            if (packet.is(Packet.ICRC_BAD)) {
                new IcrcDiagnosis().explain(packet);
            }
            IcrcFault fault = packet.icrcFault();
            if (fault != null) {
                raise(findings, packet, fault);
            }
        }
        return findings.all().stream()
                .map(draft -> draft.toFinding(draft.rule().severity(), 0))
                .toList();
    }

    static void raise(Findings findings, Packet packet, IcrcFault fault) {
        // As Wireshark shows it: in wire order.
        String expected = Words.hex32(Integer.reverseBytes(fault.expected()));
        String found = Words.hex32(Integer.reverseBytes(packet.icrc()));
        Draft finding = findings.raise(
                        Rule.ICRC_MISMATCH,
                        packet.frame(),
                        "%s has ICRC %s where %s is right; a receiver that checks drops it in silence.",
                        packet.opcode(),
                        found,
                        expected)
                .detail("expected", expected)
                .detail("found", found);
        Cause cause = fault.cause();
        if (cause != null) {
            finding.cause(cause, fault.evidence().get());
        }
    }
}
