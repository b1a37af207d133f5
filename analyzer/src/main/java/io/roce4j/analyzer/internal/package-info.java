/** Drives an analysis and assembles its report. Not API. */
@NullMarked
package io.roce4j.analyzer.internal;

import org.jspecify.annotations.NullMarked;
