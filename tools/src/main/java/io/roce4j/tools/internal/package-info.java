/** What the tools share. Not part of the API. */
@NullMarked
package io.roce4j.tools.internal;

import org.jspecify.annotations.NullMarked;
