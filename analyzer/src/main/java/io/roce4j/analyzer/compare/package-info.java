/** What changed between two runs of a job. */
@NullMarked
package io.roce4j.analyzer.compare;

import org.jspecify.annotations.NullMarked;
