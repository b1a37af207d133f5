/** JMH benchmarks of the codec. */
@NullMarked
package io.roce4j.benchmarks;

import org.jspecify.annotations.NullMarked;
