package io.roce4j.transport.internal.link;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.transport.RawPort;
import java.net.InetAddress;
import java.nio.ByteBuffer;

/** One packet with what is known of its IP and UDP headers. A link reuses the object and its bytes for the next. */
public final class Arrival {
    /** How much a link knows of a packet's IP header. */
    public enum Knowledge {
        /** A socket hides the header, so the Identification is a guess. */
        GUESSED,
        /** The simulator knows the header. */
        EXACT,
        /** It came through memory from a device of this process, and was recorded on its way out. It may have no ICRC. */
        LOOPED,
        /** The header is known, and a fault has damaged the packet. */
        DAMAGED
    }

    public PacketBuffer buffer;
    public int offset;
    public int length;
    public InetAddress source;
    public int sourcePort;
    public InetAddress destination;
    public int identification;
    public int trafficClass;
    public int hopLimit = 64;
    public Knowledge knowledge = Knowledge.GUESSED;

    /** Prepares for packets to {@code destination}. */
    public Arrival(PacketBuffer buffer, InetAddress destination) {
        this.buffer = buffer;
        this.source = destination;
        this.destination = destination;
    }

    /** Returns a copy for a raw port's user. */
    public RawPort.Datagram toDatagram() {
        return new RawPort.Datagram(
                source, sourcePort, Unpooled.wrappedBuffer(ByteBufUtil.getBytes(buffer.fields(), offset, length)));
    }

    /** Appends the Ethernet, IP and UDP headers as far as they are known, and returns the index of the IP header. */
    public int writeHeaders(ByteBuf out) {
        return FrameBuilder.between(source, destination)
                .sourcePort(sourcePort)
                .identification(identification)
                .trafficClass(trafficClass)
                .hopLimit(hopLimit)
                .writeHeaders(out, length);
    }

    /** Takes the headers of a packet that {@code from} sends on {@code route}. */
    public void describe(InetAddress from, Route route) {
        source = from;
        sourcePort = route.sourcePort();
        destination = route.path().destination();
        trafficClass = route.path().trafficClass();
        hopLimit = route.path().hopLimit();
    }

    /** Returns a copy with bytes of its own. */
    public Arrival copy() {
        Arrival copy = new Arrival(
                PacketBuffer.of(ByteBuffer.wrap(ByteBufUtil.getBytes(buffer.fields(), offset, length))), destination);
        copy.length = length;
        copy.source = source;
        copy.sourcePort = sourcePort;
        copy.identification = identification;
        copy.trafficClass = trafficClass;
        copy.hopLimit = hopLimit;
        copy.knowledge = knowledge;
        return copy;
    }
}
