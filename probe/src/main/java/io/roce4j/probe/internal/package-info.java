/** The two ways to a target: packets over a wire, and verbs on its host. */
@NullMarked
package io.roce4j.probe.internal;

import org.jspecify.annotations.NullMarked;
