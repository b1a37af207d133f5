/** Lays out reports and rule descriptions as text. */
@NullMarked
package io.roce4j.analyzer.internal.report;

import org.jspecify.annotations.NullMarked;
