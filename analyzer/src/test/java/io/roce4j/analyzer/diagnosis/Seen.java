package io.roce4j.analyzer.diagnosis;

import io.roce4j.codec.Kind;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** What a view let through, counted from the generator's own records. */
final class Seen {
    final View view;
    final Network network;
    final List<Packet> packets;

    Seen(View view, Network network, List<Packet> packets) {
        this.view = view;
        this.network = network;
        this.packets = packets;
        for (Packet packet : packets) {
            Message message = packet.message;
            if (message != null) {
                boolean read = message.kind == Kind.READ;
                message.seenData += packet.payload > 0 ? 1 : 0;
                message.seenRequest |=
                        packet.isRequest() && (read || (packet.psn == message.last() && packet.ackRequest));
                message.seenOwnReply |= !packet.isRequest() && packet.psn == (read ? message.first : message.last());
            }
        }
    }

    long count(Predicate<Packet> test) {
        return packets.stream().filter(test).count();
    }

    long signsOf(Planted fault) {
        return count(packet -> packet.signOf == fault);
    }

    /** For each host, how many messages of the main work that were sent only once pass a test. */
    Map<Host, Long> messages(Function<Message, Host> owner, Predicate<Message> test) {
        return network.qps.stream()
                .flatMap(qp -> qp.messages.stream())
                .filter(message -> message.main && !message.resent && test.test(message))
                .collect(Collectors.groupingBy(owner, Collectors.counting()));
    }

    /** Whether the view has a clock, and so many messages of a host and of three others in its role for each fault. */
    boolean compares(Host host, Map<Host, Long> messages, long least) {
        int servers = network.setup.servers();
        return view.clock()
                && messages.getOrDefault(host, 0L) >= least
                && messages.entrySet().stream()
                                .filter(each -> each.getValue() >= least
                                        && each.getKey().index < servers == host.index < servers)
                                .count()
                        >= 4L * network.faults;
    }

    static boolean isWhole(Message message) {
        return message.seenData == message.packets() && (message.kind != Kind.READ || message.seenRequest);
    }

    static boolean isAnswered(Message message) {
        return message.seenRequest && message.seenOwnReply && (message.kind != Kind.READ || isWhole(message));
    }
}
