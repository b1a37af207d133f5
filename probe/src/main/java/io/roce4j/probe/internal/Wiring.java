package io.roce4j.probe.internal;

import io.roce4j.probe.Need;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the user has said of a device with one fixed QP.
 *
 * @param length how many bytes the key covers, or 0 if unknown
 * @param lacks what the device does not implement
 */
public record Wiring(
        int qpNumber,
        int psn,
        int rkey,
        long address,
        long length,
        int mtu,
        Retries retries,
        Set<Need> lacks,
        @Nullable String resetCommand,
        @Nullable String sendCommand) {}
