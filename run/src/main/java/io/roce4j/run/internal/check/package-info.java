/** The rules of {@code roce run --check}. Without it, they still say why a request has failed. */
@NullMarked
package io.roce4j.run.internal.check;

import org.jspecify.annotations.NullMarked;
