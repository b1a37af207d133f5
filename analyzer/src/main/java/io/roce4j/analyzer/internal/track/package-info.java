/** The stage that follows connections, and the rules that need their state. */
@NullMarked
package io.roce4j.analyzer.internal.track;

import org.jspecify.annotations.NullMarked;
