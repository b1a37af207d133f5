/** What a device needs of a link, whether UDP or simulated. */
@NullMarked
package io.roce4j.transport.internal.link;

import org.jspecify.annotations.NullMarked;
