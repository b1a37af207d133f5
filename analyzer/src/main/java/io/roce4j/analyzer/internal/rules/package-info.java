/** The subscribers that judge one flow's events. Each keeps its own state; {@link Subscribers} lists them. */
@NullMarked
package io.roce4j.analyzer.internal.rules;

import org.jspecify.annotations.NullMarked;
