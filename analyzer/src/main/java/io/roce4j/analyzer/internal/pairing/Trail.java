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
import java.util.List;

/** A flow's latest requests and responses, kept as evidence until its pairing is settled. */
final class Trail {
    static final int RESPONSES = 8;
    private static final int REQUESTS = 32;

    /** Responses this far outside a flow's requests may still be to ones that the capture missed. */
    static final int NEAR = 4096;

    /**
     * A request that a response may name, or that follows a gap.
     *
     * @param messages how many have ended, this one included
     * @param run counts the gaps before it
     */
    private record Request(int psn, Opcode opcode, boolean asks, long readLength, long time, int messages, int run) {}

    private record Response(int psn, Opcode opcode, int aeth, boolean trusted, int payload, long time) {}

    private final ArrayList<Request> requests = new ArrayList<>(0);
    private final ArrayList<Response> responses = new ArrayList<>(0);
    private int highest = -1;
    private int expected;
    private int messages;
    private int run;
    private int mtu;

    /** The first run starts at PSN 0, so the MSN must count its messages. */
    private boolean fromZero;

    private int lastStep;
    private int stepChanges;

    /** Takes a request whose PSN is the highest so far. */
    void noteRequest(Packet packet) {
        Opcode opcode = packet.opcode();
        boolean gap = highest < 0 || packet.psn() != expected;
        fromZero |= highest < 0 && packet.psn() == 0 && opcode.position().starts();
        run += gap ? 1 : 0;
        messages += opcode.position().ends() ? 1 : 0;
        highest = packet.psn();
        learnMtu(packet);
        long readLength = opcode.kind() != Kind.READ ? 0 : packet.isSound() ? packet.dmaLength() : -1;
        boolean spanKnown = readLength >= 0 && (readLength <= Mtu.MIN || mtu != 0);
        expected = spanKnown ? Psn.add(highest, Mtu.packets(readLength, Math.max(mtu, Mtu.MIN))) : -1;
        boolean asks = opcode.position().ends() || packet.is(Packet.ACK_REQUEST);
        if (asks || gap) {
            add(requests, new Request(highest, opcode, asks, readLength, packet.time(), messages, run), REQUESTS);
        }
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
        add(
                responses,
                new Response(
                        packet.psn(),
                        packet.opcode(),
                        packet.word(),
                        packet.isTrusted(),
                        packet.payloadLength(),
                        packet.time()),
                RESPONSES);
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
    Fit fit(Trail requester) {
        Tally tally = new Tally(requester);
        responses.forEach(tally::weigh);
        return new Fit(
                tally.contradicted,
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

    private static <T> void add(List<T> list, T item, int most) {
        if (list.size() == most) {
            list.remove(0);
        }
        list.add(item);
    }

    private static final class Tally {
        private final Trail sender;
        private boolean contradicted;
        private int landed;
        private int hits;
        private int completions;
        private long delay = Long.MAX_VALUE;

        // The MSN less the messages sent is the same all through a run without gaps.
        private int offsetRun;
        private int offset;

        Tally(Trail sender) {
            this.sender = sender;
            offsetRun = sender.fromZero ? 1 : 0;
        }

        void weigh(Response response) {
            List<Request> sent = sender.requests;
            int index = sent.size() - 1;
            while (index >= 0 && Psn.distance(sent.get(index).psn(), response.psn()) < 0) {
                index--;
            }
            if (index < 0) {
                return;
            }
            Request request = sent.get(index);
            int into = Psn.distance(request.psn(), response.psn());
            boolean passed = Psn.distance(response.psn(), sender.highest) >= 0;
            boolean unbroken = passed
                    && request.run()
                            == (index + 1 < sent.size() ? sent.get(index + 1).run() : sender.run);
            boolean seen = into == 0 || (unbroken && request.readLength() == 0);
            landed += seen ? 1 : 0;
            contradicted |=
                    seen && response.opcode().transport() != request.opcode().transport();
            if (response.opcode().kind() != Kind.ACKNOWLEDGE) {
                weighData(response, request, into, seen);
            } else if (!Syndrome.isAck(response.aeth() >>> 24)) {
                hit(passed || seen, false, response, request);
            } else if (seen) {
                weighMsn(response, request);
                hit(into == 0 && request.asks(), !request.opcode().kind().needsOwnResponse(), response, request);
            }
        }

        private void weighData(Response response, Request request, int into, boolean seen) {
            boolean fits =
                    Message.isAnswer(response.opcode().kind(), request.opcode().kind());
            boolean ends = response.opcode().position().ends();
            long upToHere = (into + 1L) * response.payload();
            if (request.readLength() <= 0 || !response.trusted()) {
                fits &= into == 0;
            } else if (!ends || !Message.endsRead(request.readLength(), into, response.payload())) {
                // A full Last may end one part of a READ that is asked for again in parts.
                fits &= Mtu.isValid(response.payload()) && upToHere < request.readLength();
                ends = false;
            }
            contradicted |= seen && !fits;
            hit(fits, ends, response, request);
        }

        private void weighMsn(Response ack, Request request) {
            if (ack.trusted()) {
                int here = (ack.aeth() - request.messages()) & Psn.MASK;
                contradicted |= request.run() == offsetRun && here != offset;
                offsetRun = request.run();
                offset = here;
            }
        }

        private void hit(boolean fits, boolean completes, Response response, Request request) {
            if (fits) {
                hits++;
                completions += completes ? 1 : 0;
                delay = Math.min(delay, response.time() - request.time());
                contradicted |= completes && response.time() - request.time() < -Vantage.SKEW;
            }
        }
    }
}
