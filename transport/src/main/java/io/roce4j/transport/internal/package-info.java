/** What the transport's public API is made of. Nothing here is for users. */
@NullMarked
package io.roce4j.transport.internal;

import org.jspecify.annotations.NullMarked;
