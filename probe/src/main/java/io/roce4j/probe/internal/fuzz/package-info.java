/** The fuzzer: campaigns that invent steps, models that judge them, and the shrinker. */
@NullMarked
package io.roce4j.probe.internal.fuzz;

import org.jspecify.annotations.NullMarked;
