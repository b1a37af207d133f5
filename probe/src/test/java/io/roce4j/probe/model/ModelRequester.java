package io.roce4j.probe.model;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.probe.Need;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Map;

/** The requester of a fixed device. Its PSNs count from the first, and never wrap. */
final class ModelRequester {
    static final long NEVER = Long.MAX_VALUE;

    private static final int MTU = ModelDevice.MTU;
    private static final int FIRST_PSN = Psn.MASK - 6;

    private record Request(Map<String, String> words, int first, int end) {
        long number(String name) {
            return Long.parseUnsignedLong(words.getOrDefault(name, "0"));
        }

        boolean is(String operation) {
            return words.get("op").startsWith(operation);
        }

        boolean hasOwnResponse() {
            return !is("send") && !is("write");
        }

        int sizeAt(int psn) {
            return (int) Math.min(MTU, number("len") - (long) (psn - first) * MTU);
        }
    }

    long deadline = NEVER;

    private final ModelDevice device;
    private final byte[] memory;
    private final Deque<Request> queue = new ArrayDeque<>();
    private PacketBuilder newest;
    private int unanswered;
    private int next;
    private int retries;
    private int rnrRetries;
    private boolean notReady;
    private boolean failed;

    ModelRequester(ModelDevice device, byte[] memory) {
        this.device = device;
        this.memory = memory;
    }

    boolean post(Map<String, String> words) {
        String op = words.get("op");
        Kind kind = op.startsWith("send")
                ? Kind.SEND
                : op.startsWith("write") ? Kind.WRITE : op.equals("read") ? Kind.READ : Kind.ATOMIC;
        if (device.lacksAnyOf(kind, op.contains("_"), Long.parseLong(words.get("len")))
                || (failed && device.refusesPostsAfterError)) {
            return false;
        }
        if (!failed) {
            Request request = new Request(words, next, next + Mtu.packets(Long.parseLong(words.get("len")), MTU));
            queue.add(request);
            next = request.end();
            sendFrom(request.first(), next);
        }
        return true;
    }

    void onResponse(PacketView response) {
        int psn = Psn.distance(FIRST_PSN, response.psn());
        psn = device.has(Bug.TAKES_GHOST_ACK) ? Math.min(psn, next - 1) : psn;
        boolean nak = response.opcode().kind() == Kind.ACKNOWLEDGE && !Syndrome.isAck(response.syndrome());
        if (nak && device.rewindsOnAnyNak && psn < unanswered && response.syndrome() == Syndrome.NAK_SEQUENCE) {
            device.send(newest);
        }
        if (psn < unanswered) {
            onStale(response);
        } else if (psn >= next && queue.isEmpty() && device.has(Bug.GHOST_ACK_MOVES_PSN)) {
            next = psn + 1;
            unanswered = next;
        }
        boolean deaf = nak
                && (device.lacks.contains(Need.NAKS)
                        || (device.has(Bug.IGNORES_FATAL_NAK) && Syndrome.isFatalNak(response.syndrome())));
        if (failed || deaf || psn < unanswered || psn >= next) {
            return;
        }
        boolean bare = response.opcode().kind() == Kind.ACKNOWLEDGE;
        int syndrome = bare ? response.syndrome() : Syndrome.ACK;
        int through = bare && Syndrome.isAck(syndrome) ? psn + 1 : psn;
        while (unanswered < through
                && (!queue.element().hasOwnResponse() || (bare && device.has(Bug.ACK_COMPLETES_READ)))) {
            advanceTo(Math.min(through, queue.element().end()));
            if (through > psn && device.has(Bug.ACK_COMPLETES_ONE_MESSAGE)) {
                return;
            }
        }
        if (unanswered < through) {
            retry();
        } else if (!bare) {
            store(response);
        } else if (Syndrome.isRnrNak(syndrome)) {
            failed = ++rnrRetries > ModelDevice.RETRIES;
            notReady = true;
            deadline = device.now + (device.has(Bug.SKIPS_RNR_WAIT) ? 0 : Syndrome.rnrDelayNanos(syndrome));
        } else if (Syndrome.isFatalNak(syndrome) && !device.has(Bug.RETRIES_FATAL_NAK)) {
            failed = true;
        } else if (!Syndrome.isAck(syndrome) && !device.has(Bug.IGNORES_SEQUENCE_NAK)) {
            retry();
        }
    }

    private void onStale(PacketView response) {
        if (response.opcode().kind() == Kind.ACKNOWLEDGE) {
            failed |= device.has(Bug.TAKES_STALE_NAK) && Syndrome.isFatalNak(response.syndrome());
        } else if (device.has(Bug.STORES_REPEATED_RESPONSE)) {
            ByteBuffer.wrap(memory).put(0, response.payload());
        }
    }

    void onDeadline() {
        deadline = NEVER;
        if (notReady) {
            notReady = false;
            sendFrom(unanswered, device.lacks.contains(Need.RETRANSMISSION) ? 0 : next);
        } else if (!device.has(Bug.TIMER_STOPS_INSIDE_READ)
                || unanswered == queue.element().first()) {
            retry();
        }
    }

    private void store(PacketView response) {
        Request request = queue.element();
        if (request.is("read")) {
            if (response.payloadLength() != request.sizeAt(unanswered)
                    || response.opcode().position().ends() != (unanswered + 1 == request.end())) {
                failed = true;
                return;
            }
            int skipped = device.has(Bug.STORES_RESPONSES_AT_START) ? 0 : (unanswered - request.first()) * MTU;
            System.arraycopy(
                    response.payload(), 0, memory, (int) request.number("off") + skipped, response.payloadLength());
        } else if (response.opcode().kind() == Kind.ATOMIC_ACKNOWLEDGE && !device.has(Bug.LOSES_ATOMIC_RESULT)) {
            ByteBuffer.wrap(memory).putLong((int) request.number("off"), response.originalValue());
        }
        advanceTo(unanswered + 1);
    }

    private void advanceTo(int psn) {
        unanswered = psn;
        queue.removeIf(request -> request.end() <= psn);
        retries = 0;
        rnrRetries = 0;
        deadline = queue.isEmpty() ? NEVER : device.now + Syndrome.timeoutNanos(ModelDevice.TIMEOUT);
    }

    private void retry() {
        if (device.lacks.contains(Need.RETRANSMISSION)) {
            return;
        }
        failed |= ++retries > ModelDevice.RETRIES && !device.has(Bug.RETRIES_FOR_EVER);
        sendFrom(unanswered, device.has(Bug.RESENDS_ONE_PACKET) ? unanswered + 1 : next);
    }

    private void sendFrom(int from, int end) {
        if (failed) {
            return;
        }
        for (Request request : queue) {
            int start = Math.max(from, request.first());
            int stop = Math.min(end, request.hasOwnResponse() ? Math.min(start + 1, request.end()) : request.end());
            for (int psn = start; psn < stop; psn++) {
                newest = packet(request, psn, start);
                device.send(
                        device.lacks.contains(Need.PADDING) ? newest.padCount(0).padLength(0) : newest);
            }
        }
        deadline = device.now + Syndrome.timeoutNanos(ModelDevice.TIMEOUT);
    }

    private PacketBuilder packet(Request request, int psn, int resumedAt) {
        int skipped = (psn - request.first()) * MTU;
        boolean ends = psn + 1 == request.end();
        Position position =
                Position.of(psn == (device.has(Bug.RESUMES_WITH_FIRST) ? resumedAt : request.first()), ends);
        Operation operation = switch (request.words().get("op")) {
            case "read" -> Operation.READ_REQUEST;
            case "cas" -> Operation.COMPARE_SWAP;
            case "faa" -> Operation.FETCH_ADD;
            default ->
                Operation.valueOf((request.is("send") ? "SEND_" : "WRITE_")
                        + position
                        + (ends && request.words().get("op").endsWith("_imm") ? "_WITH_IMMEDIATE" : "")
                        + (ends && request.is("send_inv") ? "_WITH_INVALIDATE" : ""));
        };
        int from = (int) request.number("off")
                + (device.has(Bug.RESUMES_WITH_FIRST_BYTES) ? (psn - resumedAt) * MTU : skipped);
        long address = request.number("va") + (device.has(Bug.RESUMED_READ_KEEPS_ADDRESS) ? 0 : skipped);
        int key = (int) request.number("rkey");
        return PacketBuilder.of(operation.on(Transport.RC))
                .psn(Psn.add(FIRST_PSN, psn))
                .ackRequest(ends)
                .reth(address, key, request.number("len") - skipped)
                .atomicEth(
                        address,
                        key,
                        request.number(request.is("cas") || device.has(Bug.ADDS_IN_COMPARE_FIELD) ? "swap" : "value"),
                        request.number("value"))
                .immediate((int) request.number("imm"))
                .ieth((int) request.number("inv"))
                .payload(Arrays.copyOfRange(memory, from, from + (request.hasOwnResponse() ? 0 : request.sizeAt(psn))));
    }
}
