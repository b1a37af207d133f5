/** What a watcher is told: the findings that stand, and the counts by host. */
@NullMarked
package io.roce4j.analyzer.internal.watch;

import org.jspecify.annotations.NullMarked;
