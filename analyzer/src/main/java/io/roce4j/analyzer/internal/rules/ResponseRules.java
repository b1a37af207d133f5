package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Messages;
import io.roce4j.analyzer.internal.sequence.Reply;
import io.roce4j.analyzer.internal.sequence.Requests;
import io.roce4j.analyzer.internal.sequence.Responses;
import io.roce4j.analyzer.internal.sequence.Sighting;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Position;
import io.roce4j.codec.Psn;
import java.util.Objects;

/** The rules about whether a positive response fits the request that it answers. */
final class ResponseRules extends Subscriber {

    /** Present for a responder that was seen to answer a resumed READ with a First. */
    private static final FlowState<Boolean> RESTARTS_READS = new FlowState<>(() -> true);

    @Override
    void onResponse(Side side, Packet response, Reply reply) {
        Message request = side.requestOf(reply);
        Requests requests = side.askedBy(reply);
        if (requests == null) {
            checkOrderAlone(side, response, reply);
        } else if (request != null
                && (response.kind() != Kind.ACKNOWLEDGE || request.kind().needsOwnResponse())) {
            if (request.isWhole() && response.isSound()) {
                check(side, response, reply, request, requests);
            }
        } else if (reply.step() < 0 && response.kind() == Kind.ACKNOWLEDGE && requests.hasRetried()) {
            checkAckBehind(side, response);
        }
    }

    private void check(Side side, Packet response, Reply reply, Message request, Requests requests) {
        if (response.kind() == Kind.ACKNOWLEDGE) {
            // A duplicate's ACK may name a READ that is still being answered.
            if (reply.advances() && requests.isOrderly() && request.responseFrame() == 0) {
                side.acrossSides(
                                Rule.READ_ACKED_WITHOUT_DATA,
                                response.frame(),
                                "A plain ACK answers %s.",
                                Phrases.of(request))
                        .evidence(request.frame());
            }
        } else if (!Message.isAnswer(response.kind(), request.kind())) {
            if (reply.advances()) {
                side.acrossSides(
                                Rule.RESPONSE_WRONG_KIND,
                                response.frame(),
                                "%s answers %s.",
                                response.opcode(),
                                Phrases.of(request))
                        .evidence(request.frame());
            }
        } else if (request.kind() == Kind.ATOMIC) {
            checkAtomic(side, response, request, requests);
        } else {
            checkResumption(side, response, reply, request);
            if (reply.advances()) {
                checkRead(side, response, reply, request, requests);
            }
        }
    }

    private void checkAtomic(Side side, Packet response, Message request, Requests requests) {
        int rise = Psn.distance(request.atomicMsn(), response.msn());
        // The very first request, with the same MSN again, may be that of the QP's next life.
        boolean sameLife = request.first() > requests.first() ? rise >= 0 : rise > 0;
        if (request.atomicMsn() >= 0
                && request.atomicResult() != response.operand()
                && request.wasResent()
                && sameLife) {
            side.acrossSides(
                            Rule.ATOMIC_REPLAY_DIFFERS,
                            response.frame(),
                            "The repeat of %s returns %s, where the first answer was %s.",
                            Phrases.of(request),
                            Words.address(response.operand()),
                            Words.address(request.atomicResult()))
                    .evidence(request.frame())
                    .evidence(request.responseFrame());
        }
    }

    private void checkResumption(Side side, Packet response, Reply reply, Message read) {

        boolean resumed = read.isResumedAt(reply.position());
        if (response.opcode().position().starts()) {
            if (resumed) {
                // This responder does start over, so any Middle that seemed to answer a resumed READ was a late
                // original.
                RESTARTS_READS.of(side);
                side.findings().withdraw(Rule.READ_RESUMED_WITHOUT_FIRST);
            }
        } else if ((resumed || (reply.position() == read.first() && !read.followsDirectly()))
                && RESTARTS_READS.ifAny(side) == null) {
            Requests requests = side.askedBy(reply);
            Sighting resumption = requests == null ? null : requests.sightingOf(response.psn());
            side.acrossSides(
                            Rule.READ_RESUMED_WITHOUT_FIRST,
                            response.frame(),
                            "A resumed READ is answered with %s, as Linux rxe does.",
                            response.opcode().operation().text())
                    .evidence(resumption == null ? read.lastFrame() : resumption.frame());
        }
    }

    private void checkRead(Side side, Packet response, Reply reply, Message read, Requests requests) {
        Position place = response.opcode().position();
        long index = reply.position() - read.first();
        long wanted = read.kind() == Kind.READ ? read.dmaLength() : 0;
        int payload = response.payloadLength();
        int mtu = place.ends() ? side.sequencer().mtu().ofOwnResponses() : payload;
        long returned = index * mtu + payload;
        boolean fits = place.ends() ? returned == wanted || (index > 0 && mtu == 0) : returned < wanted;
        if (place == Position.FIRST && index == 0) {
            checkSpan(side, reply, read, requests, payload);
        }
        if (!place.starts() && index == 0 && read.followsDirectly()) {
            side.acrossSides(
                            Rule.READ_RESPONSE_ORDER,
                            response.frame(),
                            "The responses to %s start with %s.",
                            Phrases.of(read),
                            response.opcode().operation().text())
                    .evidence(read.frame());
        } else if (!fits && !(place.ends() && mayEndOtherwise(response, returned, wanted, requests))) {
            side.acrossSides(
                            Rule.READ_RESPONSE_LENGTH,
                            response.frame(),
                            "With this %s, %s is answered with %s%d bytes.",
                            response.opcode().operation().text(),
                            Phrases.of(read),
                            place.ends() ? "" : "more than ",
                            returned)
                    .evidence(read.frame());
        } else if (place.starts() && index > 0 && requests.isOrderly() && reply.step() == 1) {
            side.acrossSides(
                            Rule.READ_RESPONSE_RESTARTED,
                            response.frame(),
                            "%s stands in the middle of the responses to %s.",
                            response.opcode().operation().text(),
                            Phrases.of(read))
                    .evidence(read.frame());
        }
    }

    /** A READ may be asked for again in parts, and a cut frame may be several packets. */
    private static boolean mayEndOtherwise(Packet last, long returned, long wanted, Requests requests) {
        return returned < wanted ? Mtu.isValid(last.payloadLength()) && !requests.isOrderly() : !last.isIcrcChecked();
    }

    /** The request after a READ shows how many responses the requester expects. */
    private void checkSpan(Side side, Reply reply, Message read, Requests requests, int mtu) {
        Messages messages = requests.messages();
        long step = reply.index() + 1 < messages.size()
                ? messages.get(reply.index() + 1).first() - read.first()
                : Long.MAX_VALUE;
        if (step < read.span(mtu) && !requests.hasRetried()) {
            int implied = Mtu.MIN;
            while (implied < Mtu.MAX && step < read.span(implied)) {
                implied *= 2;
            }
            if (step == read.span(implied) && requests.isOrderly()) {
                MtuRules.differ(Objects.requireNonNull(side.peer()), read.frame(), implied, mtu);
            }
            side.noteDisagreement();
        }
    }

    /** What holds even where the requests are not in the capture. */
    private void checkOrderAlone(Side side, Packet response, Reply reply) {
        Responses before = side.responses();
        Opcode previous = before.highestOpcode();
        // A full Last may end just one part of a READ that is being asked for again in parts.
        boolean ended = previous.position().ends()
                && !Mtu.isValid(before.highestPayload())
                && previous.kind() != Kind.ACKNOWLEDGE;
        if (reply.step() == 1
                && ended
                && response.isSound()
                && !response.opcode().position().starts()) {
            side.raise(
                            Rule.READ_RESPONSE_ORDER,
                            response.frame(),
                            "%s directly follows %s.",
                            response.opcode(),
                            previous)
                    .evidence(before.highestFrame());
        }
    }

    private void checkAckBehind(Side side, Packet ack) {
        Responses before = side.responses();
        if (before.highestOpcode().kind() == Kind.READ_RESPONSE && ack.msn() == before.highestMsn()) {
            side.raise(
                            Rule.DUPLICATE_ACK_BEHIND,
                            ack.frame(),
                            "The ACK names PSN %d, though PSN %d was already answered.",
                            ack.psn(),
                            before.highestPsn())
                    .evidence(before.highestFrame());
        }
    }
}
