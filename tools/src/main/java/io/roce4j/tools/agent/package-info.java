/** A verbs endpoint driven by text, in the language of the lab's {@code verbs-shell}. */
@NullMarked
package io.roce4j.tools.agent;

import org.jspecify.annotations.NullMarked;
