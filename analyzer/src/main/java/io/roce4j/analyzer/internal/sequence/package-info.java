/** Follows the PSNs of each connection, rebuilds its messages, and tells subscribers what happened. It judges nothing. */
@NullMarked
package io.roce4j.analyzer.internal.sequence;

import org.jspecify.annotations.NullMarked;
