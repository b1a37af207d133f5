/** Collects findings while they can still change. */
@NullMarked
package io.roce4j.analyzer.internal.findings;

import org.jspecify.annotations.NullMarked;
