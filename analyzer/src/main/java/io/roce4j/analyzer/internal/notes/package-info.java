/** The notes on frames that an analysis gives to listeners, and keeps for HTML and the dissector. */
@NullMarked
package io.roce4j.analyzer.internal.notes;

import org.jspecify.annotations.NullMarked;
