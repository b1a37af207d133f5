package io.roce4j.analyzer;

import io.roce4j.codec.FrameView;
import io.roce4j.codec.capture.Frame;

/** Follows an analysis as it runs. Calls come on the thread that feeds the analyzer, while the frame is at hand. */
public interface AnalysisListener {
    /**
     * A rule applied, during the frame that showed it. This comes for every occurrence: a count of 1 marks the first on
     * its connection. The report has the last word: later frames may add to a finding, or withdraw it.
     */
    default void onFinding(Finding finding) {}

    /** Whether to call {@link #onFinding} for the occurrence with a count, or else {@link #onRepeat}, which costs less. */
    default boolean wantsWords(Rule rule, long count) {
        return true;
    }

    /** A rule applied on a connection, or with 0 on none, and this listener did not want it in words. */
    default void onRepeat(Rule rule, int connection) {}

    /** A RoCE packet was analyzed. A frame that offloading merged has several. Both arguments are reused. */
    default void onPacket(ObservedPacket packet, Frame frame) {}

    /** A frame of any kind was analyzed, after the other calls for it. The frame is reused. */
    default void onFrame(long number, FrameView.Content content, Frame frame) {}
}
