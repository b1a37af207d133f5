/** Frames with other addresses, and no payload. */
@NullMarked
package io.roce4j.analyzer.internal.anonymize;

import org.jspecify.annotations.NullMarked;
