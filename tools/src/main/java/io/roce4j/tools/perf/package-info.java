/** Bandwidth and latency, against another {@code roce perf} or against perftest. */
@NullMarked
package io.roce4j.tools.perf;

import org.jspecify.annotations.NullMarked;
