package io.roce4j.analyzer.internal.scope;

import io.netty.buffer.Unpooled;
import io.netty.util.NetUtil;
import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.codec.FrameView;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongUnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What a report is narrowed to. Every packet is still followed and judged, since a connection with a part cut away
 * would look stalled or unanswered.
 */
public final class Scope {
    /** As reports spell them. */
    public final Set<String> hosts = new LinkedHashSet<>();

    public final Set<Integer> qps = new LinkedHashSet<>();
    public @Nullable LongUnaryOperator from;
    public @Nullable LongUnaryOperator to;

    public void addAll(Scope other) {
        hosts.addAll(other.hosts);
        qps.addAll(other.qps);
        from = other.from;
        to = other.to;
    }

    /** Reads an IP address, a GID or "LID 5". No name is looked up, as the capture may come from another network. */
    public static Address parseHost(String typed) {
        String text = Address.withoutVlan(typed.strip());
        if (text.matches("(?i)LID ?\\d{1,5}")) {
            return new Address(
                    FrameView.LID_PREFIX, Integer.parseInt(text.substring(3).strip()), 0);
        }
        byte[] bytes = NetUtil.createByteArrayFromIpAddressString(text);
        if (bytes == null) {
            throw new IllegalArgumentException("--host takes an IP address, a GID or \"LID 5\", not '" + typed + "'");
        }
        return Address.read(Unpooled.wrappedBuffer(bytes), 0, bytes.length > Integer.BYTES, 0);
    }

    public Window newWindow() {
        return new Window(from, to);
    }

    /** Whether hosts or QPs were named. */
    public boolean choosesConnections() {
        return !hosts.isEmpty() || !qps.isEmpty();
    }

    /** Whether a host was named. An address stands for its host in every VLAN. */
    public boolean names(Object host) {
        return hosts.contains(Address.withoutVlan(host.toString()));
    }

    /** Whether it has the traffic between two QPs of two hosts. */
    public boolean has(Object host, Object otherHost, @Nullable Integer qp, @Nullable Integer otherQp) {
        return (qps.isEmpty() || qps.contains(qp) || qps.contains(otherQp))
                && (hosts.isEmpty() || names(host) || names(otherHost));
    }

    public boolean has(Connection connection) {
        Connection.Side a = connection.a();
        Connection.Side b = connection.b();
        return has(a.address(), b.address(), a.qp(), b.qp());
    }

    /** Such as "192.0.2.1, QP 17 or 18, from ...". */
    public String describe(Window window) {
        List<String> parts = new ArrayList<>();
        parts.add(String.join(" or ", hosts));
        parts.add(qps.stream().map(qp -> "QP " + qp).collect(Collectors.joining(" or ")));
        parts.add(window.isSet() ? "the time " + window : "");
        parts.removeIf(String::isEmpty);
        return String.join(", ", parts);
    }
}
