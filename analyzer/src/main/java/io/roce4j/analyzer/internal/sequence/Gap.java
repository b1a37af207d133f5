package io.roce4j.analyzer.internal.sequence;

/**
 * PSNs that the capture lacks.
 *
 * @param frame the packet that shows it
 * @param psn of that packet
 * @param acknowledged the responder got them
 */
public record Gap(Of of, long frame, long time, int psn, long missing, boolean acknowledged) {
    public enum Of {
        /** Between two that were seen. */
        REQUESTS,
        /** Between two that were seen, and the responder was still asking for them. */
        REQUESTS_ASKED_FOR,
        /** After the last one seen; the packet is a response to them. */
        LAST_REQUESTS,
        /** The packet is a READ or atomic whose requester went on without asking again. */
        RESPONSES
    }
}
