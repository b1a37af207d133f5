/** Where the time went: for each requester, and for the capture as a whole. */
@NullMarked
package io.roce4j.analyzer.internal.spent;

import org.jspecify.annotations.NullMarked;
