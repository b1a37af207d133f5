package io.roce4j.analyzer.html;

import io.roce4j.analyzer.AnalysisListener;
import io.roce4j.analyzer.CommandReport;
import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.ObservedPacket;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.notes.Occurrence;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.FrameView.Content;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.cm.CmMessage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** Gathers, in bounded memory, the packets and series that a finished report calls for. */
final class Collector implements AnalysisListener {
    /** The rules whose ladders also show the frames around RoCE. */
    private static final Set<Rule> SILENCES =
            EnumSet.of(Rule.UNANSWERED, Rule.MESSAGE_STALLED, Rule.CM_UNANSWERED, Rule.CM_RETRY, Rule.CM_REJECT);

    private final Report.Capture capture;
    private final Timeline overall;
    private final Int2ObjectHashMap<Activity> activities = new Int2ObjectHashMap<>();

    private final Map<Integer, Occurrences> findings = new LinkedHashMap<>();
    private final NavigableMap<Long, List<Excerpt>> wanted = new TreeMap<>();
    private final List<Occurrence> occurred = new ArrayList<>();
    private final Handshakes handshakes = new Handshakes();
    private final Bystanders bystanders = new Bystanders();
    private final FrameView view = new FrameView();
    private final boolean hasSilence;

    /** No excerpt wants a frame between the one at hand and this. */
    private long nextWanted;

    Collector(Report report, Choice choice, StorageCommands storage, int[] rocePorts) {
        view.alsoRoceOn(rocePorts);
        capture = report.capture();
        overall = new Timeline(capture.durationNanos(), capture.frames());
        for (Connection connection : report.connections()) {
            Activity activity = new Activity(connection);
            activities.put(connection.id(), activity);
            connection.aliases().forEach(alias -> activities.put(alias, activity));
        }
        for (int rank = 0; rank < choice.connections().size(); rank++) {
            follow(choice.connections().get(rank), rank, choice.connections().size());
        }
        choice.findings()
                .forEach(place -> expect(
                        place, report.findings().get(place), choice.findings().size()));
        for (int rank = 0; rank < storage.commands().size(); rank++) {
            CommandReport.Command command = storage.commands().get(rank);
            ConnectionTrace trace = traceOf(command.connection());
            if (trace != null) {
                trace.expect(command, rank < storage.slowest() ? Limits.PACKETS_OF_A_SLOW_COMMAND : 1);
            }
        }

        hasSilence = findings.values().stream()
                .anyMatch(each -> SILENCES.contains(each.finding().rule()));
    }

    private void follow(Connection connection, int rank, int chosen) {
        int firstPackets = rank < Limits.FIRST_PACKETS.mostTakers() ? Limits.FIRST_PACKETS.among(chosen) : 0;
        ConnectionTrace trace = new ConnectionTrace(connection, Limits.POINTS_OF_A_SERIES.among(chosen), firstPackets);
        activityOf(connection).follow(trace);
        handshakes.follow(trace);
    }

    private void expect(int place, Finding finding, int chosen) {
        Occurrences occurrences = new Occurrences(finding, Limits.OCCURRENCES.among(chosen));
        findings.put(place, occurrences);
        ConnectionTrace trace = traceOf(finding);
        if (trace != null) {
            trace.expect(occurrences, Limits.RECENT_PACKETS.among(chosen));
        }
        for (Long frame : occurrences.first().marked()) {
            wanted.computeIfAbsent(frame, unused -> new ArrayList<>()).add(occurrences.first());
        }
    }

    private @Nullable ConnectionTrace traceOf(Finding finding) {
        return finding.connection() == null ? null : traceOf(finding.connection());
    }

    private @Nullable ConnectionTrace traceOf(int connection) {
        Activity activity = activities.get(connection);
        return activity == null ? null : activity.trace();
    }

    @Override
    public void onPacket(ObservedPacket packet, Frame frame) {
        // A file that is still being written has grown since the report.
        if (packet.frame() > capture.frames()) {
            return;
        }
        long nanos = packet.timestampNanos() - capture.startNanos();
        Activity activity = activities.get(packet.connection());
        boolean isNew = activity == null ? !packet.isResent() : activity.add(packet, nanos, overall.intervalOf(nanos));
        boolean isManagement = packet.destinationQp() == PacketView.MANAGEMENT_QP;
        overall.add(nanos, packet, true, isNew && !isManagement);
        ConnectionTrace trace = activity == null ? null : activity.trace();
        if (activity != null && trace != null) {
            trace.add(packet, nanos, activity.place(), isNew, frame);
        }
        boolean isCm = isManagement && addCm(packet, nanos, frame);
        if (hasSilence && (isCm || isStray(packet, activity))) {
            bystanders.offer(
                    packet.source(),
                    packet.destination(),
                    isCm ? "CM" : "reply",
                    () -> keep(packet, nanos, activity, frame));
        }
        for (Excerpt excerpt : wanting(packet.frame())) {
            excerpt.add(keep(packet, nanos, activity, frame));
        }
    }

    private static KeptPacket keep(ObservedPacket packet, long nanos, @Nullable Activity activity, Frame frame) {
        return KeptPacket.of(packet, nanos, activity == null ? null : activity.place(), frame);
    }

    private List<Excerpt> wanting(long frame) {
        if (nextWanted < frame) {
            nextWanted = Objects.requireNonNullElse(wanted.ceilingKey(frame), Long.MAX_VALUE);
        }
        return nextWanted == frame ? wanted.getOrDefault(frame, List.of()) : Collections.emptyList();
    }

    private static boolean isStray(ObservedPacket packet, @Nullable Activity activity) {
        return packet.opcode().kind().isResponse()
                && (activity == null
                        ? packet.connection() == 0
                        : activity.connection().pairing().equals("none"));
    }

    private boolean addCm(ObservedPacket packet, long nanos, Frame frame) {
        if (!view.wrap(frame).hasBth() || view.capturedTransportLength() < PacketView.BTH_LENGTH) {
            return false;
        }
        Optional<CmMessage> message = Handshakes.messageIn(
                new PacketView().wrap(view.buffer(), view.transportOffset(), view.capturedTransportLength()));
        ConnectionTrace owner = message.isEmpty() ? null : handshakes.ownerOf(message.get(), packet);
        if (owner != null) {
            owner.addCm(message.get(), packet, nanos, frame);
        }
        return message.isPresent();
    }

    /** It waits for the end of the frame, by which time the packet has been kept. */
    void onOccurrence(Occurrence occurrence) {
        occurred.add(occurrence);
    }

    void onRepeat(Rule rule, int connection, long frame) {
        ConnectionTrace trace = Occurrences.needsWords(rule, 2) ? null : traceOf(connection);
        Occurrence first = trace == null ? null : trace.firstOf(rule);
        if (first != null) {
            occurred.add(first.at(frame));
        }
    }

    @Override
    public void onFrame(long number, Content content, Frame frame) {
        if (number <= capture.frames()) {
            long nanos = frame.timestampNanos() - capture.startNanos();
            addOther(number, nanos, content, frame);
            fillExcerpts(number, nanos, frame);
        }
        occurred.clear();
    }

    private void addOther(long number, long nanos, Content content, Frame frame) {
        if (content == Content.PFC || content == Content.PAUSE) {
            view.wrap(frame);
            if (IntStream.range(0, Byte.SIZE).anyMatch(priority -> view.pauseQuanta(priority) > 0)) {
                overall.addPause(nanos);
            }
        } else if (hasSilence && (content == Content.ARP || content == Content.ICMP || content == Content.OTHER_UDP)) {
            OtherFrame other = OtherFrame.of(frame, view);
            if (other.label() != null) {
                bystanders.offer(
                        other.source(), other.destination(), other.label(), () -> other.keep(number, nanos, frame));
            }
        }
    }

    private void fillExcerpts(long number, long nanos, Frame frame) {
        for (Excerpt excerpt : wanting(number)) {
            excerpt.add(OtherFrame.of(frame, view).keep(number, nanos, frame));
            ConnectionTrace trace = traceOf(excerpt.occurrence().connection());
            if (trace != null) {
                trace.surround(number, excerpt);
            }
        }
        for (int i = 0; i < occurred.size(); i++) {
            Occurrence occurrence = occurred.get(i);
            ConnectionTrace trace = traceOf(occurrence.connection());
            if (trace != null) {
                trace.onOccurrence(occurrence);
            }
        }
    }

    /** Completes the ladders of silences. Call it after the last frame. */
    void finish() {
        for (Occurrences each : findings.values()) {
            KeptPacket unanswered = each.first().subject();
            if (unanswered != null && SILENCES.contains(each.finding().rule())) {
                bystanders.around(unanswered).forEach(each.first()::add);
            }
        }
    }

    Timeline overall() {
        return overall;
    }

    Activity activityOf(Connection connection) {
        return Objects.requireNonNull(activities.get(connection.id()));
    }

    ConnectionTrace traceOf(Connection chosen) {
        return Objects.requireNonNull(traceOf(chosen.id()));
    }

    /** By their places in the report's list. */
    Map<Integer, Occurrences> findings() {
        return findings;
    }
}
