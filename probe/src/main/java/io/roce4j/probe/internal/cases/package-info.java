/** The standard conformance cases. */
@NullMarked
package io.roce4j.probe.internal.cases;

import org.jspecify.annotations.NullMarked;
