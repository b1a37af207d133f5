package io.roce4j.analyzer.internal.upper;

import java.util.function.BooleanSupplier;

/** The role of a CM message. */
record CmRole(long frame, String layer, Part part, BooleanSupplier borneOut) implements FrameRole {
    @Override
    public boolean isBorneOut() {
        return borneOut.getAsBoolean();
    }
}
