package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.internal.decode.Census;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.rules.Surroundings;
import io.roce4j.codec.FrameView;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Says what a capture without RoCE does hold, and why that tends to happen. */
final class NoRoce {
    private static final int NAMED_ADDRESSES = 3;

    private NoRoce() {}

    static String explain(Census census, Surroundings surroundings, @Nullable String damage) {
        long frames = census.frames();
        List<String> held = new ArrayList<>();
        for (FrameView.Content content : FrameView.Content.values()) {
            if (census.framesOf(content) > 0) {
                held.add(census.framesOf(content) + " " + content.description());
            }
        }
        StringBuilder text = new StringBuilder("the capture has no RoCE packets; it holds ");
        text.append(frames == 0 ? "no frames at all" : Words.count(frames, "frame") + ": " + String.join(", ", held))
                .append('.');
        if (damage != null) {
            text.append("\nIt is also damaged: ").append(damage).append('.');
        }
        List<Surroundings.Questions> unresolved = surroundings.unresolved();
        for (Surroundings.Questions asked : unresolved.subList(0, Math.min(NAMED_ADDRESSES, unresolved.size()))) {
            text.append('\n').append(asked.describe());
        }
        if (!unresolved.isEmpty()) {
            text.append("\nNo QP can send to an address that does not resolve. ")
                    .append(Cause.HOST_UNREACHABLE.advice());
        }
        long questions =
                unresolved.stream().mapToLong(Surroundings.Questions::count).sum();
        // Among other traffic, unanswered questions are commonplace and need not be why RoCE is missing.
        return text.append(2 * questions > frames ? "" : advice(census)).toString();
    }

    /** Advice that fits what the frames are. */
    private static String advice(Census census) {
        long understood = census.frames()
                - census.framesOf(FrameView.Content.CUT_SHORT)
                - census.framesOf(FrameView.Content.UNKNOWN_LINK_TYPE);
        if (census.framesOf(FrameView.Content.CUT_SHORT) > understood) {
            return "\nThe frames are cut before the end of a BTH: capture with a snap length of 128 or more.";
        }
        if (census.framesOf(FrameView.Content.UNKNOWN_LINK_TYPE) > understood) {
            return "\nTheir link type is not one that carries RDMA. Capture on an Ethernet or RDMA device.";
        }
        return """

  The usual reasons:
  - RDMA NICs bypass ordinary capture. Capture on the RDMA device (tcpdump -i mlx5_0), or on a mirror port.
  - Linux rxe's traffic to its own host never reaches an interface. Use two hosts or virtual machines.
  - The capture filter left out UDP port 4791.""";
    }
}
