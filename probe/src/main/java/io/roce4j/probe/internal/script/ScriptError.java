package io.roce4j.probe.internal.script;

import io.roce4j.probe.internal.Printable;

/** A mistake in a script. Its message starts with the file, line and column. */
public final class ScriptError extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    ScriptError(String message) {
        super(Printable.of(message));
    }
}
