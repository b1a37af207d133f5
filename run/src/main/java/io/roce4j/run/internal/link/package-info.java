/** The conversation with the preloaded library, and the files that it shows to programs. */
@NullMarked
package io.roce4j.run.internal.link;

import org.jspecify.annotations.NullMarked;
