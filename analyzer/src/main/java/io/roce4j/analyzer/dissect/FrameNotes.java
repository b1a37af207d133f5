package io.roce4j.analyzer.dissect;

import java.util.List;

/**
 * What an analysis of the whole capture says about one frame.
 *
 * @param connection the id that the report gives the frame's connection, or {@link #NO_CONNECTION}
 * @param retransmission whether the packet had been sent before
 * @param findings the findings that occurred at this frame
 */
public record FrameNotes(int connection, boolean retransmission, List<Note> findings) {
    /** The connection of a frame that belongs to none. */
    public static final int NO_CONNECTION = 0;

    /** The notes of a frame that was not analyzed. */
    public static final FrameNotes NONE = new FrameNotes(NO_CONNECTION, false, List.of());

    boolean isEmpty() {
        return connection == NO_CONNECTION && !retransmission && findings.isEmpty();
    }

    /**
     * A finding at a frame.
     *
     * @param rule the rule's id
     * @param severity as the report spells it
     * @param cause the id of the likely cause, or the empty string
     * @param message what happened
     */
    public record Note(String rule, String severity, String cause, String message) {
        /** Returns the finding in one piece of text, as a packet comment holds it. */
        @Override
        public String toString() {
            return severity + " " + rule + ": " + message + (cause.isEmpty() ? "" : " Likely cause: " + cause + ".");
        }
    }
}
