/** What is kept of the times of each connection's messages, for comparing hosts at the end. */
@NullMarked
package io.roce4j.analyzer.internal.timing;

import org.jspecify.annotations.NullMarked;
