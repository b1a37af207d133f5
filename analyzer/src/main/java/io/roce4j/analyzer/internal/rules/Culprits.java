package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.sequence.FlowId;

/** Says whose fault a finding is, where its rule and the flow on which it was raised settle that. */
final class Culprits {
    private Culprits() {}

    static void name(Draft finding, FlowId flow) {
        switch (finding.rule()) {
            // The path may have damaged the packet, or rewritten it.
            case ICRC_MISMATCH -> {
                if (finding.hasCause() && finding.likelyCause() != Cause.ICRC_HEADER_REWRITTEN) {
                    finding.blame(flow.source());
                }
            }
            case VCRC_MISMATCH -> {}
            // The findings about a queue are kept with the flow of its host.
            case TRANSFER_OUTSIDE_COMMAND,
                    TRANSFER_AFTER_COMPLETION,
                    COMMAND_UNFINISHED,
                    COMMAND_FAILED,
                    RESPONSES_SKIPPED -> finding.blame(flow.destination());

            case RNR_NAK, RNR_STALLED, RNR_DESPITE_CREDITS -> finding.blame(flow.source());
            default -> {
                if (finding.rule().severity() == Severity.VIOLATION) {
                    finding.blame(flow.source());
                }
            }
        }
    }
}
