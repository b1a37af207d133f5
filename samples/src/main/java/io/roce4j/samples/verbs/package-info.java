/** Short programs on the verbs API. Each runs two devices on loopback. */
@NullMarked
package io.roce4j.samples.verbs;

import org.jspecify.annotations.NullMarked;
