/** Serves a device to unmodified libibverbs and librdmacm programs. */
@NullMarked
package io.roce4j.run;

import org.jspecify.annotations.NullMarked;
