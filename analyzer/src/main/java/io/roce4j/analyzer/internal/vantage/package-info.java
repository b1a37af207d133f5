/** Merges and compares captures that hold the same packets. */
@NullMarked
package io.roce4j.analyzer.internal.vantage;

import org.jspecify.annotations.NullMarked;
