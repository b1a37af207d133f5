package io.roce4j.analyzer.internal.pairing;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Vantage;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Position;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import java.util.ArrayList;

/** A flow's latest requests and responses, kept as evidence until its pairing is settled. */
final class PsnHistory {
    static final int RESPONSES = 8;
    private static final int REQUESTS = 32;

    /** Responses this far outside a flow's requests may still be to ones that the capture missed. */
    static final int NEAR = 4096;

    /** Request packets with consecutive PSNs, up to one that a response may name. */
    private static final class Request {
        private final int from;
        private final long startTime;
        private final boolean starts;
        private int psn;
        private Opcode opcode;
        private boolean asks;
        private long readLength;
        private long time;

        /** How many messages have ended, this one included. */
        private int messages;

        /** Counts the gaps before it. */
        private int run;

        Request(Packet first) {
            from = first.psn();
            startTime = first.time();
            opcode = first.opcode();
            starts = opcode.position().starts();
        }

        void extend(Packet packet) {
            psn = packet.psn();
            opcode = packet.opcode();
            asks = opcode.position().ends() || packet.is(Packet.ACK_REQUEST);
            readLength = opcode.kind() != Kind.READ ? 0 : packet.isSound() ? packet.dmaLength() : -1;
            time = packet.time();
        }
    }

    private record Response(int psn, Opcode opcode, int aeth, boolean trusted, int payload, long time) {}

    private final ArrayList<Request> requests = new ArrayList<>(0);
    private final ArrayList<Response> responses = new ArrayList<>(0);
    private int mtu;
    private boolean forgotRequests;
    private int lastStep;
    private int stepChanges;

    /** Takes a request, in whatever order. */
    void noteRequest(Packet packet) {
        learnMtu(packet);
        int index = indexAtOrBefore(packet.psn());
        Request before = index < 0 ? null : requests.get(index);
        int step = before == null ? 0 : Psn.distance(before.psn, packet.psn());
        if (before == null
                ? forgotRequests
                : step < Math.max(1, Mtu.packets(Math.max(0, before.readLength), mtu != 0 ? mtu : Mtu.MAX))) {
            return; // It was seen before.
        }
        if (before == null || before.asks || step != 1) {
            requests.add(++index, new Request(packet));
        }
        requests.get(index).extend(packet);
        for (; index < requests.size(); index++) {
            count(index);
        }
        if (requests.size() > REQUESTS) {
            requests.remove(0);
            forgotRequests = true;
        }
    }

    private void count(int index) {
        Request request = requests.get(index);
        Request before = index == 0 ? null : requests.get(index - 1);
        boolean follows = before != null
                && before.readLength >= 0
                && (before.readLength <= Mtu.MIN || mtu != 0)
                && Psn.distance(before.psn, request.from) == Mtu.packets(before.readLength, Math.max(mtu, Mtu.MIN));
        if (before != null || !forgotRequests) {
            // Run 0 starts at PSN 0, so there the MSN must count the messages.
            request.run =
                    before == null ? (request.from == 0 && request.starts ? 0 : 1) : before.run + (follows ? 0 : 1);
            request.messages = (before == null ? 0 : before.messages)
                    + (request.opcode.position().ends() ? 1 : 0);
        }
    }

    private int indexAtOrBefore(int psn) {
        int index = requests.size() - 1;
        while (index >= 0 && Psn.distance(requests.get(index).from, psn) < 0) {
            index--;
        }
        return index;
    }

    /** Takes a NAK, or a response whose PSN is the highest so far. Returns whether that adds to the evidence. */
    boolean noteResponse(Packet packet) {
        learnMtu(packet);
        if (packet.opcode().position() == Position.MIDDLE && !responses.isEmpty()) {
            return false;
        }
        if (!responses.isEmpty() && packet.isPositive() && Psn.distance(latest().aeth(), packet.msn()) == 1) {
            int step = Psn.distance(latest().psn(), packet.psn());
            stepChanges += step != lastStep ? 1 : 0;
            lastStep = step;
        }
        if (responses.size() == RESPONSES) {
            responses.remove(0);
        }
        responses.add(new Response(
                packet.psn(),
                packet.opcode(),
                packet.word(),
                packet.isTrusted(),
                packet.payloadLength(),
                packet.time()));
        return true;
    }

    int latestResponsePsn() {
        return latest().psn();
    }

    boolean hasResponses() {
        return !responses.isEmpty();
    }

    /** Its messages differ in length, so that the requests of another flow would not fit by chance. */
    boolean isIrregular() {
        return stepChanges >= 4;
    }

    /** A responder that expects quite another PSN says so with a sequence NAK, or an ACK, with nothing executed. */
    boolean refusesFirstPsn() {
        return responses.stream()
                .allMatch(response -> response.opcode().kind() == Kind.ACKNOWLEDGE
                        && (response.aeth() & Psn.MASK) == 0
                        && (Syndrome.isAck(response.aeth() >>> 24) || response.aeth() >>> 24 == Syndrome.NAK_SEQUENCE));
    }

    /** Holds this flow's responses against the requests of another. */
    Fit fit(PsnHistory requester) {
        Tally tally = new Tally(requester);
        responses.forEach(tally::weigh);
        return new Fit(
                tally.contradicted,
                tally.early,
                tally.landed,
                tally.hits,
                tally.completions,
                responses.size() - tally.hits,
                tally.delay);
    }

    private Response latest() {
        return responses.get(responses.size() - 1);
    }

    private void learnMtu(Packet packet) {
        mtu = !packet.opcode().position().ends() && packet.isSound() ? packet.payloadLength() : mtu;
    }

    private static final class Tally {
        private final PsnHistory sender;
        private boolean contradicted;
        private boolean early;
        private int landed;
        private int hits;
        private int completions;
        private long delay = Long.MAX_VALUE;

        // The MSN less the messages sent is the same all through a run without gaps.
        private int offsetRun;
        private int offset;

        Tally(PsnHistory sender) {
            this.sender = sender;
        }

        void weigh(Response response) {
            int index = sender.indexAtOrBefore(response.psn());
            if (index < 0) {
                return;
            }
            Request request = sender.requests.get(index);
            int into = Psn.distance(request.psn, response.psn());
            boolean seen = into <= 0;
            landed += seen ? 1 : 0;
            early |= seen && response.time() < (into == 0 ? request.time : request.startTime);
            contradicted |= seen && response.opcode().transport() != request.opcode.transport();
            if (response.opcode().kind() != Kind.ACKNOWLEDGE) {
                weighData(response, request, into, seen);
            } else if (!Syndrome.isAck(response.aeth() >>> 24)) {
                hit(seen || index + 1 < sender.requests.size(), false, response, request);
            } else if (seen) {
                weighMsn(response, request, into);
                hit(into == 0 && request.asks, !request.opcode.kind().needsOwnResponse(), response, request);
            }
        }

        private void weighData(Response response, Request request, int into, boolean seen) {
            boolean fits = Message.isAnswer(response.opcode().kind(), request.opcode.kind());
            boolean ends = response.opcode().position().ends();
            long upToHere = (into + 1L) * response.payload();
            if (request.readLength <= 0 || !response.trusted()) {
                fits &= into == 0;
            } else if (!ends || !Message.endsRead(request.readLength, into, response.payload())) {
                // A full Last may end one part of a READ that is asked for again in parts.
                fits &= Mtu.isValid(response.payload()) && upToHere < request.readLength;
                ends = false;
            }
            contradicted |= seen && !fits;
            hit(fits, ends, response, request);
        }

        private void weighMsn(Response ack, Request request, int into) {
            if (ack.trusted()) {
                int ended = request.messages
                        - (into < 0 && request.opcode.position().ends() ? 1 : 0);
                int here = (ack.aeth() - ended) & Psn.MASK;
                contradicted |= request.run == offsetRun && here != offset;
                offsetRun = request.run;
                offset = here;
            }
        }

        private void hit(boolean fits, boolean completes, Response response, Request request) {
            if (fits) {
                hits++;
                completions += completes ? 1 : 0;
                delay = Math.min(delay, response.time() - request.time);
                contradicted |= completes && response.time() - request.time < -Vantage.SKEW;
            }
        }
    }
}
