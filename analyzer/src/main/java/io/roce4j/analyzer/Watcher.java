package io.roce4j.analyzer;

/**
 * Follows a capture that goes on for long. About once a second the analyzer reviews the latest traffic as if the capture
 * ended there, and tells what has changed. Calls come on the thread that feeds the analyzer.
 */
public interface Watcher {
    /** A finding was raised, recurred, changed or cleared. The report has the last word. */
    void onChange(FindingChange change);

    /** A review has ended. */
    default void onReviewed(Counts counts) {}

    /** Once no watcher is, the reviews stop for good. */
    default boolean isWatching() {
        return true;
    }
}
