package io.roce4j.analyzer.internal.decode;

import io.roce4j.analyzer.Cause;
import org.jspecify.annotations.Nullable;

/** The ICRC that a packet should have had, and the mistake that reproduces the one it has, if any does. */
public record IcrcFault(int expected, @Nullable Cause cause, String evidence) {}
