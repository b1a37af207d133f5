package io.roce4j.lab.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.transport.AddressVector;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.SendRequest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.LongStream;

/** Numbered SENDs on UC or UD. Whatever arrives must be whole, and on a perfect network all must arrive in order. */
final class UnreliableFlow implements Flow {
    private static final int QKEY = 0x1234;
    private static final int RECEIVES = 40;

    private final SplittableRandom random;
    private final Station from;
    private final Station to;
    private final boolean faulty;
    private final int headerLength;
    private final byte[][] messages;
    private final byte[][] inboxes;
    private final List<Completion> sendCompletions = new ArrayList<>();
    private int posted;

    UnreliableFlow(SplittableRandom random, Station from, Station to, int mtu, boolean faulty) {
        this.random = random;
        this.from = from;
        this.to = to;
        this.faulty = faulty;
        boolean datagram = from.qp().config().type() == QpType.UD;
        headerLength = datagram ? QueuePair.GRH_LENGTH : 0;
        int longest = datagram ? mtu : 3 * mtu;
        messages = new byte[random.nextInt(1, RECEIVES / 2)][];
        for (int i = 0; i < messages.length; i++) {
            messages[i] = new byte[random.nextInt(longest + 1)];
            random.nextBytes(messages[i]);
        }
        inboxes = new byte[2 * messages.length][headerLength + longest];
        for (int i = 0; i < inboxes.length; i++) {
            to.qp().postReceive(i, to.register(inboxes[i]).all());
        }
    }

    static void activate(Station station) {
        station.qp().activate(QKEY);
    }

    @Override
    public void act() {
        for (int burst = random.nextInt(6); burst > 0 && posted < messages.length; burst--) {
            SendRequest request = SendRequest.send(
                            from.register(messages[posted]).all())
                    .id(posted)
                    .immediate(posted++);
            if (headerLength > 0) {
                request.to(
                        from.domain()
                                .createAddressHandle(
                                        AddressVector.to(to.qp().endpoint().address())),
                        to.qp().number(),
                        QKEY);
            }
            from.qp().post(request);
        }
        sendCompletions.addAll(from.sendCq().drain());
    }

    @Override
    public boolean isDone() {
        return sendCompletions.size() >= messages.length;
    }

    @Override
    public boolean verify() {
        List<Long> everyId = LongStream.range(0, messages.length).boxed().toList();
        assertThat(sendCompletions.stream()
                        .filter(Completion::isSuccess)
                        .map(Completion::id)
                        .toList())
                .isEqualTo(everyId);
        List<Long> arrived = new ArrayList<>();
        for (Completion completion : to.receiveCq().drain()) {
            assertThat(completion.status()).isEqualTo(CompletionStatus.SUCCESS);
            assertThat(completion.id()).isEqualTo(arrived.size());
            byte[] received = Arrays.copyOfRange(inboxes[arrived.size()], headerLength, (int) completion.length());
            assertThat(Arrays.equals(received, messages[completion.extraValue()]))
                    .as("message %d is whole", completion.extraValue())
                    .isTrue();
            arrived.add((long) completion.extraValue());
        }
        if (!faulty) {
            assertThat(arrived).isEqualTo(everyId);
        }
        return false;
    }
}
