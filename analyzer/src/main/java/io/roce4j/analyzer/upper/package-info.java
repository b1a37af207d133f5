/** What a protocol on top of RDMA implements, so that the analyzer follows its commands. Start at {@link io.roce4j.analyzer.upper.UpperLayer}. */
@NullMarked
package io.roce4j.analyzer.upper;

import org.jspecify.annotations.NullMarked;
