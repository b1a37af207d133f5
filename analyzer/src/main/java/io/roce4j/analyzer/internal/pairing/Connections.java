package io.roce4j.analyzer.internal.pairing;

import io.roce4j.analyzer.internal.decode.Decoder;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.findings.Settings;
import io.roce4j.analyzer.internal.sequence.Agreement;
import io.roce4j.analyzer.internal.sequence.Deliveries;
import io.roce4j.analyzer.internal.sequence.Ending;
import io.roce4j.analyzer.internal.sequence.FlowId;
import io.roce4j.analyzer.internal.sequence.Sequencer;
import io.roce4j.analyzer.internal.sequence.Vantage;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Transport;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.LongConsumer;

/** Takes each packet to its flow, and opens and closes connections. It sees all packets in the capture's order. */
public final class Connections {
    /** A connection has two flows. */
    public static final int MOST_FLOWS = 65_536;

    public static final int FOUND_AT_ONCE = 256;

    /** So many stay in the cache. */
    private static final int FEW_FLOWS = 1024;

    private static final int ENOUGH_RESPONSES = 16;
    private static final int MOST_HELD_RESPONSES = 256;
    private static final int MOST_HELD_REQUESTS = 1024;

    private final Settings settings;

    private final Function<FlowId, Sequencer> sequencers;
    private final BiConsumer<Route, Packet> strays;
    private final LongConsumer onLimit;
    private final FlowTable table = new FlowTable();
    private final Certainty certainty;
    private final Matcher matcher;
    private final Deliveries deliveries;

    /** Responses that fit several flows or none. */
    private final Holds unplaced = new Holds();

    /** Requests that may be a retry or the start of their QP's next life. */
    private final Holds doubtful = new Holds();

    private int lastNumber;
    private long now;
    private boolean sawRefusal;

    /** {@code onLimit} gets the frame at which idle connections were closed to make room. The follower calls both. */
    public Connections(
            Settings settings,
            Deliveries deliveries,
            Function<FlowId, Sequencer> sequencers,
            BiConsumer<Route, Packet> strays,
            LongConsumer onLimit) {

        this.strays = strays;
        this.settings = settings;
        this.deliveries = deliveries;

        this.sequencers = sequencers;
        this.onLimit = onLimit;
        certainty = new Certainty(settings.complete);
        matcher = new Matcher(deliveries, certainty, () -> ++lastNumber);
    }

    /** Makes the packets of a batch from one index up to another faster to take. */
    public void findFlows(Decoder batch, int from, int to) {
        if (table.size() > FEW_FLOWS) {
            table.load(batch, from, to);
        }
    }

    /** Takes a packet with a BTH, and returns the id of its connection, or 0. */
    public int accept(Packet packet) {
        advanceTo(packet.time());

        Flow flow = table.find(packet);
        if (flow == null) {
            makeRoom(packet.frame());
            flow = open(packet, 0);
        }
        return route(flow, packet).connection();
    }

    /** Lets the capture's time pass. */
    public void advanceTo(long time) {
        now = time;
        releaseOverdue(time);
    }

    /** The time of the latest frame. */
    public long now() {
        return now;
    }

    /** How many flows are open. */
    public int size() {
        return table.size();
    }

    public void releaseOverdue(long time) {
        for (Flow flow = doubtful.overdue(time); flow != null; flow = doubtful.overdue(time)) {
            release(doubtful, flow);
        }
        for (Flow flow = unplaced.overdue(time); flow != null; flow = unplaced.overdue(time)) {
            placeResponses(flow);
        }
    }

    /** Notes an IP packet without a BTH; see {@link Address#hashOfDirection}. */
    public void noteOtherTraffic(long direction) {
        table.noteOtherTraffic(direction);
    }

    public Route routeOf(Packet packet) {
        return table.route(packet.source(), packet.destination());
    }

    public Collection<Route> routes() {
        return table.routes();
    }

    boolean isInCapture(Route route) {
        return table.isInCapture(route);
    }

    /** Returns the flow that the packet ends up in, which is another if it starts a new life. */
    private Flow route(Flow flow, Packet packet) {
        flow.note(packet);
        Opcode opcode = packet.opcode();
        if (Sequencer.isSequenced(opcode) && packet.destinationQp() > PacketView.MANAGEMENT_QP) {
            if (opcode.kind().isRequest()) {
                return routeRequest(flow, packet);
            }
            if (opcode.kind().isResponse()) {
                return routeResponse(flow, packet);
            }
        }
        deliver(flow, packet);
        return flow;
    }

    private Flow routeRequest(Flow flow, Packet request) {
        boolean first = !flow.hasRequests();
        PsnProgress.Sign sign = flow.onRequest(request, flow.peer());
        if (first) {
            flow.enterRoute(request, false);
            if (request.opcode().transport() != Transport.UC) {
                matcher.onFirstRequest(flow);
            }
        }
        if (sign == PsnProgress.Sign.NEW_LIFE) {
            return route(renew(flow, request), request);
        }
        TentativePairing tentative = flow.tentative();
        boolean goesBack = sign != PsnProgress.Sign.GOES_ON;
        request.mark(goesBack ? Packet.GOES_BACK : 0);
        // A READ that is resumed part-way is a retry too, though its PSN is the highest so far.
        if ((goesBack || request.kind() == Kind.READ)
                && (flow.peer() != null || table.isInCapture(flow.route().back()))) {
            request.mark(Packet.WAY_BACK_SEEN);
        }
        if (tentative != null && !request.isDamaged()) {
            tentative.history().noteRequest(request);
        }
        if (sign == PsnProgress.Sign.DOUBTFUL) {
            release(doubtful, flow);
        } else if (!doubtful.has(flow)) {
            deliver(flow, request);
            return flow;
        }
        if (goesBack) {
            request.markRepeat(false);
        }
        if (doubtful.add(flow, request) >= MOST_HELD_REQUESTS) {
            release(doubtful, flow);
        }
        return flow;
    }

    private Flow routeResponse(Flow flow, Packet response) {
        Flow requester = flow.peer();
        if (requester != null && doubtful.has(requester)) {
            if (response.isTrusted() && flow.answersAsIfNew(response, requester)) {
                replayInNewLife(requester);
                return route(open(response, 0), response);
            }
            release(doubtful, requester);
        }
        if (flow.isEndedBy(response, flow.peer())) {
            return route(renew(flow, response), response);
        }
        boolean first = !flow.hasResponses();
        boolean telling = flow.onResponse(response);
        sawRefusal |= flow.hasRefused();
        if (first) {
            flow.enterRoute(response, true);
        }
        TentativePairing tentative = flow.tentative();
        if (tentative == null) {
            deliver(flow, response);
        } else {
            tryResponse(flow, tentative, response, first, telling && tentative.noteResponse(response));
        }
        return flow;
    }

    private void tryResponse(Flow flow, TentativePairing tentative, Packet response, boolean first, boolean evidence) {
        if (flow.peer() == null && (first || unplaced.has(flow))) {
            // A retry follows a NAK at once, and must find it applied.
            boolean urgent = !response.isPositive();
            if (!(evidence && (urgent || tentative.takeSearch()) && matcher.choose(flow, tentative, urgent))) {
                identify(flow);
                int held = unplaced.add(flow, response);
                // Their requests may yet be recorded.
                if (held >= MOST_HELD_RESPONSES
                        || (held >= ENOUGH_RESPONSES && response.time() - unplaced.since(flow) > Vantage.SKEW)) {
                    placeResponses(flow);
                }
                return;
            }
        }
        release(unplaced, flow);
        deliver(flow, response);
        if (flow.peer() == null) {
            noteStray(flow, response);
            if (evidence && tentative.takeSearch()) {
                matcher.chooseAgain(flow);
            }
        } else if (evidence && flow.tentative() != null && tentative.isReviewDue()) {
            matcher.review(flow, tentative, false);
        }
    }

    private void placeResponses(Flow responder) {
        TentativePairing tentative = responder.tentative();
        if (tentative != null && responder.peer() == null) {
            matcher.choose(responder, tentative, true);
        }
        Packet last = tentative == null ? null : tentative.latest().peekLast();
        if (responder.peer() == null && last != null) {
            noteStray(responder, last);
        }
        release(unplaced, responder);
    }

    private void noteStray(Flow responder, Packet response) {
        responder.route().noteStrayReply(response.frame());
        deliveries.later(() -> strays.accept(responder.route(), response));
    }

    private void release(Holds holds, Flow flow) {
        List<Packet> packets = holds.take(flow);
        for (int i = 0; i < packets.size(); i++) {
            deliver(flow, packets.get(i));
        }
    }

    private void deliver(Flow flow, Packet packet) {
        Flow peer = flow.peer();
        if (peer == null) {
            identify(flow);
        }
        // A refusal is explained by what all connections did with the key before it.
        boolean refused = sawRefusal && (flow.hasRefused() || (peer != null && peer.hasRefused()));
        if (refused) {
            deliveries.keepOrder();
        }
        deliveries.add(flow.sequencer(), flow.connection(), packet);
        if (refused) {
            deliveries.keepOrder();
        }
    }

    private void identify(Flow flow) {
        if (flow.connection() == 0 && !flow.id().isManagement()) {
            flow.takeNumber(++lastNumber);
            flow.announce(null, false).run(); // Nothing is on its way to it yet.
        }
    }

    private Flow open(Packet packet, int earlierLife) {
        boolean pairable =
                packet.opcode().transport() != Transport.UD && packet.destinationQp() > PacketView.MANAGEMENT_QP;
        Flow flow = open(routeOf(packet), packet.destinationQp(), packet.sourceQp(), earlierLife, pairable);
        for (int partner : pairable ? settings.partnersOf(packet.destinationQp()) : Set.<Integer>of()) {
            Flow other = table.find(flow.route().back(), partner);
            if (other != null
                    && other != flow
                    && other.tentative() != null
                    && other.peer() == null
                    && flow.peer() == null) {
                matcher.join(other, flow, new QpPairing(Ending.Basis.USER), null, null);
                release(unplaced, other);
            }
        }
        return flow;
    }

    private Flow open(Route route, int destinationQp, int sourceQp, int earlierLife, boolean pairable) {
        FlowId id = new FlowId(route.source(), route.destination(), destinationQp, sourceQp, earlierLife);
        Flow flow = new Flow(id, route, sequencers.apply(id), pairable);
        table.add(flow);
        return flow;
    }

    /** Opens the connection that a CM exchange set up, given the way from its active side. */
    void connect(Route toPassive, int passiveQp, Agreement active, int activeQp, Agreement passive) {
        makeRoom(active.replyFrame());
        for (Flow earlier : new Flow[] {table.find(toPassive, passiveQp), table.find(toPassive.back(), activeQp)}) {
            if (earlier != null && !earlier.isClosed()) {
                close(earlier);
            }
        }
        Flow one = open(toPassive, passiveQp, 0, 0, true);
        one.takeNumber(++lastNumber);
        one.touch(active.replyFrame());
        matcher.join(
                one, open(toPassive.back(), activeQp, 0, 0, true), new QpPairing(Ending.Basis.CM), active, passive);
        toPassive.noteAnswered();
    }

    private Flow renew(Flow flow, Packet first) {
        close(flow);
        return open(first, flow.connection());
    }

    private void replayInNewLife(Flow requester) {
        List<Packet> requests = doubtful.take(requester);
        close(requester);
        Flow fresh = open(requests.get(0), requester.connection());
        for (Packet request : requests) {
            fresh = route(fresh, request);
        }
    }

    /** Closes the half of the flows that have been idle longest, if the table is full. */
    private void makeRoom(long frame) {
        if (table.size() < MOST_FLOWS) {
            return;
        }
        List<Flow> flows = table.all();
        flows.sort(Comparator.comparingLong(Flow::lastUse));
        closeTogether(flows.subList(0, MOST_FLOWS / 2));
        table.forgetUnusedRoutes();
        deliveries.later(() -> onLimit.accept(frame));
    }

    /** Ends all connections. */
    public void closeAll() {
        List<Flow> flows = table.all();
        flows.sort(Comparator.comparingInt(Flow::connection).thenComparingLong(Flow::lastFrame));
        for (Flow flow : flows) {
            placeHeld(flow);
        }
        for (Flow flow : flows) {
            TentativePairing tentative = flow.tentative();
            if (tentative != null && flow.peer() == null) {
                matcher.chooseAgain(flow);
            } else if (tentative != null) {
                matcher.review(flow, tentative, true);
            }
        }
        // None is forgotten, since whether a pairing is sure depends on all the others.
        for (Flow flow : flows) {
            if (!flow.isClosed()) {
                end(flow);
            }
        }
    }

    private void close(Flow flow) {
        closeTogether(List.of(flow));
    }

    private void closeTogether(List<Flow> flows) {
        flows.forEach(this::placeHeld);
        List<Flow> ended = new ArrayList<>();
        for (Flow flow : flows) {
            if (!flow.isClosed()) {
                ended.addAll(end(flow));
            }
        }
        for (Flow flow : ended) {
            table.remove(flow);
            matcher.forget(flow);
            flow.leaveRoute();
        }
    }

    private void placeHeld(Flow flow) {
        release(doubtful, flow);
        if (unplaced.has(flow)) {
            placeResponses(flow);
        }
    }

    /** Ends the connection of a flow, and returns its flows. */
    private List<Flow> end(Flow flow) {

        Flow peer = flow.peer();
        QpPairing pairing = flow.pairing();
        if (peer == null || pairing == null) {
            flow.close();
            Ending ending = endingAlone(flow);
            deliveries.later(() -> flow.sequencer().close(ending, ending));
            return List.of(flow);
        }
        placeHeld(peer);
        int alias = (flow.number() == flow.connection() ? peer : flow).number();
        Flow first = firstOf(flow, peer, pairing);
        Flow second = first == flow ? peer : flow;
        Ending.Basis basis = certainty.of(first, second, pairing);
        first.close();
        second.close();
        Sequencer spokeFirst = first.sequencer();
        Ending own = ending(first, basis, alias);
        Ending peers = ending(second, basis, alias);
        deliveries.later(() -> spokeFirst.close(own, peers));
        return List.of(first, second);
    }

    private static Flow firstOf(Flow flow, Flow peer, QpPairing pairing) {
        Flow first = flow.number() == flow.connection() ? flow : peer;
        return first.hasRequests() || pairing.basis() == Ending.Basis.CM ? first : first == flow ? peer : flow;
    }

    /** Has each connection summed up as if the capture ended at a time. All packets must have been followed. */
    public void review(long time) {
        long latest = now;
        now = time;
        for (Flow flow : table.all()) {
            Flow peer = flow.peer();
            QpPairing pairing = flow.pairing();
            if (peer == null || pairing == null) {
                Ending ending = endingAlone(flow);
                flow.sequencer().review(ending, ending);
            } else if (firstOf(flow, peer, pairing) == flow) {
                Ending.Basis basis = certainty.of(flow, peer, pairing);
                flow.sequencer().review(ending(flow, basis, 0), ending(peer, basis, 0));
            }
        }
        now = latest;
    }

    private Ending endingAlone(Flow flow) {
        return ending(flow, flow.tentative() == null ? Ending.Basis.DATAGRAM : Ending.Basis.NONE, 0);
    }

    private Ending ending(Flow flow, Ending.Basis basis, int alias) {
        Route route = flow.route();
        TentativePairing tentative = flow.tentative();
        return new Ending(
                basis,
                alias,
                now,
                table.isInCapture(route.back()),
                route.back().firstFrame() != 0,
                route.back().strayReplyFrame(),
                tentative == null ? -1 : tentative.refutedQp(),
                route.mixesVersions(),
                route.isRewrittenByMirror());
    }
}
