package io.roce4j.analyzer.fabric;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Operation;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/**
 * One work request.
 *
 * @param first its first PSN, counted from the QP's first
 * @param refused its R_Key is wrong
 */
record Message(Kind kind, boolean immediate, int length, int first, int psns, boolean refused) {

    int last() {
        return first + psns - 1;
    }

    static void append(List<Message> work, Kind kind, boolean immediate, int length, int mtu, boolean refused) {
        int first = work.isEmpty() ? 0 : work.get(work.size() - 1).last() + 1;
        work.add(new Message(kind, immediate, length, first, Math.max(1, (length + mtu - 1) / mtu), refused));
    }

    static List<Message> randomWork(Scenario scenario, SplittableRandom random) {
        List<Message> work = new ArrayList<>();
        int mtu = scenario.mtu();
        for (int i = 0; i < scenario.messages(); i++) {
            Kind kind = scenario.writesOnly()
                    ? Kind.WRITE
                    : Scenario.oneOf(random, Kind.WRITE, Kind.WRITE, Kind.SEND, Kind.SEND, Kind.READ, Kind.ATOMIC);
            int length = Scenario.oneOf(random, 0, 8, 64, mtu, 4 * mtu, random.nextInt(mtu), random.nextInt(9 * mtu));
            boolean immediate = !kind.needsOwnResponse() && random.nextInt(4) == 0;
            append(work, kind, immediate, kind == Kind.ATOMIC ? Long.BYTES : length, mtu, false);
        }
        return work;
    }

    /** The request at one of this message's PSNs. */
    Operation requestAt(int psn) {
        if (kind.needsOwnResponse()) {
            return kind == Kind.READ ? Operation.READ_REQUEST : Operation.FETCH_ADD;
        }
        String position = psn == first ? (psn == last() ? "ONLY" : "FIRST") : (psn == last() ? "LAST" : "MIDDLE");
        return Operation.valueOf(kind + "_" + position + (immediate && psn == last() ? "_WITH_IMMEDIATE" : ""));
    }

    /** The bytes from one of its PSNs to its end. */
    int remainingAt(int psn, int mtu) {
        return length - (psn - first) * mtu;
    }
}
