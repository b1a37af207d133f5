/** Checks captures against the InfiniBand rules. Start at {@link io.roce4j.analyzer.Analyzer}. */
@NullMarked
package io.roce4j.analyzer;

import org.jspecify.annotations.NullMarked;
