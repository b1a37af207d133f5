package io.roce4j.analyzer.html;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.internal.notes.Occurrence;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The packet at fault, where that is not simply the one at which a rule applied. A NAK or a resend only reports one. */
record Blame(@Nullable KeptPacket packet, String role, Ladder.@Nullable Missing missing) {
    private static final Blame NONE = new Blame(null, "", null);

    static Blame of(Excerpt excerpt) {
        KeptPacket subject = excerpt.subject();
        Occurrence finding = excerpt.occurrence();
        if (subject == null || subject.bth() == null || finding.severity() == Severity.NOTE) {
            return NONE;
        }
        if (finding.rule() == Rule.RETRANSMISSION) {
            return new Search(excerpt, subject, subject.bth()).forRetry();
        }
        if (subject.bth().isNak() && finding.severity() != Severity.VIOLATION) {
            return new Search(excerpt, subject, subject.bth()).forNak();
        }
        return finding.severity() == Severity.VIOLATION ? new Blame(subject, "culprit", null) : NONE;
    }

    private static Blame on(@Nullable KeptPacket packet, String role) {
        return new Blame(packet, role, null);
    }

    /** Looks through the packets before a NAK or a resend. */
    private record Search(Excerpt excerpt, KeptPacket subject, KeptPacket.Bth bth) {
        Blame forNak() {
            KeptPacket request = latest((packet, header) -> packet.isRequest()
                    && excerpt.evidence().contains(packet.number())
                    && (Syndrome.isFatalNak(bth.syndrome()) || header.psn() == bth.psn()));
            if (bth.syndrome() != Syndrome.NAK_SEQUENCE) {
                return on(request, Syndrome.isFatalNak(bth.syndrome()) ? "culprit" : "not ready");
            }
            return on(request, "asked for");
        }

        Blame forRetry() {
            Object side = excerpt.occurrence().details().get("lossSide");
            Object trigger = excerpt.occurrence().details().get("trigger");
            KeptPacket original = latest(
                    (packet, header) -> packet.isRequest() && isFromSubjectsSide(packet) && header.psn() == bth.psn());
            KeptPacket reply = latest((packet, header) ->
                    header.kind().isResponse() && !header.isNak() && !isFromSubjectsSide(packet) && answers(header));
            if (side == null) {
                return on(original, "sent before");
            }
            if (side.equals("requester")) {
                // Evidence that the excerpt lacks is a first sending that passed too long ago.
                boolean passed = original != null
                        || reply != null
                        || !excerpt.packets().keySet().containsAll(excerpt.evidence());
                return passed ? on(reply, "lost") : missing(true);
            }
            if ("implied-nak".equals(trigger)) {
                return missing(false);
            }
            return on(original, "nak".equals(trigger) ? "lost" : "lost, or its reply");
        }

        private boolean answers(KeptPacket.Bth response) {
            return bth.kind().needsOwnResponse()
                    ? response.psn() == bth.psn()
                    : Psn.distance(bth.psn(), response.psn()) >= 0;
        }

        /** It belongs above the first later PSN in its direction. */
        private Blame missing(boolean isRequest) {
            if (subject.place() == null) {
                return NONE;
            }
            long before = earlier()
                    .filter(packet -> packet.bth() != null
                            && isFromSubjectsSide(packet) == isRequest
                            && packet.isRequest() == isRequest
                            && Psn.distance(bth.psn(), packet.bth().psn()) > 0)
                    .mapToLong(KeptPacket::number)
                    .min()
                    .orElse(subject.number());
            String text =
                    (isRequest ? "Request" : "Response") + " psn=" + bth.psn() + ", lost before the capture point";
            return new Blame(
                    null, "", new Ladder.Missing(before, subject.place().fromA() == isRequest, text));
        }

        private boolean isFromSubjectsSide(KeptPacket packet) {
            return packet.place() != null
                    && subject.place() != null
                    && packet.place().fromA() == subject.place().fromA();
        }

        private Stream<KeptPacket> earlier() {
            return excerpt.packets().headMap(subject.number(), false).descendingMap().values().stream();
        }

        private @Nullable KeptPacket latest(BiPredicate<KeptPacket, KeptPacket.Bth> test) {
            return earlier()
                    .filter(packet -> packet.bth() != null
                            && !"duplicate".equals(packet.bth().mark())
                            && test.test(packet, packet.bth()))
                    .findFirst()
                    .orElse(null);
        }
    }
}
