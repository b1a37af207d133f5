/** The frames that belong to a finding, a connection or a selection. */
@NullMarked
package io.roce4j.analyzer.internal.extract;

import org.jspecify.annotations.NullMarked;
