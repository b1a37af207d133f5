/** The faults of {@code --fault} and {@code roce fault}. */
@NullMarked
package io.roce4j.run.internal.fault;

import org.jspecify.annotations.NullMarked;
