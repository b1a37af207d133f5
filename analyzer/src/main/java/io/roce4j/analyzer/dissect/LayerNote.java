package io.roce4j.analyzer.dissect;

import io.roce4j.analyzer.internal.upper.FrameRole;
import io.roce4j.analyzer.upper.Command;
import org.jspecify.annotations.Nullable;

/**
 * A {@link FrameRole} as it stood at one moment, for any thread to read.
 *
 * @param commandFrame 0 if the capture lacks the command; what follows is then empty
 */
record LayerNote(
        String layer,
        FrameRole.Part part,
        int psn,
        long offset,
        boolean startsMessage,
        long commandFrame,
        long nanosSinceCommand,
        String kind,
        @Nullable Object details,
        String status) {

    /** {@code framesBefore} were not given to the analysis. */
    static LayerNote of(FrameRole role, long framesBefore) {
        Command command = role.command();
        return new LayerNote(
                role.layer(),
                role.part(),
                role.psn(),
                role.offset(),
                role.startsMessage(),
                command == null ? 0 : framesBefore + command.frame(),
                role.nanosSinceCommand(),
                command == null ? "" : command.kind(),
                command == null ? null : command.details(),
                command == null ? "" : command.status());
    }

    boolean isCm() {
        return psn < 0;
    }

    boolean isTransfer() {
        return !isCm() && part != FrameRole.Part.FROM_HOST && part != FrameRole.Part.FROM_TARGET;
    }

    boolean completes() {
        return part == FrameRole.Part.FROM_TARGET && commandFrame != 0;
    }
}
