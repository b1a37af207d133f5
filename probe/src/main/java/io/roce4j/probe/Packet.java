package io.roce4j.probe;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Header;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.probe.internal.Hazard;
import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.Limits;
import io.roce4j.probe.internal.Needs;
import io.roce4j.probe.internal.QpSetup;
import io.roce4j.probe.internal.Wire;
import io.roce4j.transport.QpType;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A packet for a {@link Script} to inject. It is immutable: each method returns a changed copy. Unless changed it is
 * well formed, has AckReq, uses the QP's transport, and names the region's key and first byte. Each injection gives it
 * a payload of its own, so that memory shows which packet was executed.
 */
public final class Packet {
    /** The largest payload, in bytes. */
    public static final int MAX_PAYLOAD = 8192;

    /** Stands for any target, to see what a packet looks like before one is known. */
    private static final Map<Key, Integer> ANY_KEYS =
            Map.of(Key.REGION, 0, Key.RECEIVE_REGION, 0, Key.WINDOW, 0, Key.PREVIOUS_WINDOW, 0);

    private Operation operation;
    private @Nullable Integer exactKey;
    private byte @Nullable [] data;
    private int syndrome = Syndrome.ACK;
    private @Nullable Integer msn;
    private int destinationQp = -1;
    private int sourceQp = -1;
    private @Nullable Consumer<FrameBuilder> framing;
    private @Nullable QpType transport;
    private int opcode = -1;
    private int payload;
    private int fill = -1;
    private long length = -1;
    private long address;
    private boolean absolute;
    private Key key = Key.REGION;
    private int keyFlip;
    private int queueKeyFlip;
    private long operand;
    private long compare;
    private boolean badIcrc;
    private int cut = Wire.WHOLE;
    private Consumer<PacketBuilder> edits = builder -> {};

    private Packet(Operation operation) {
        this.operation = operation;
    }

    /** A packet of any operation, without payload. */
    public static Packet of(Operation operation) {
        return new Packet(operation);
    }

    /** A SEND Only. */
    public static Packet send(int payload) {
        return of(Operation.SEND_ONLY).payload(payload);
    }

    /** A SEND First. */
    public static Packet sendFirst(int payload) {
        return of(Operation.SEND_FIRST).payload(payload);
    }

    /** A SEND Middle. */
    public static Packet sendMiddle(int payload) {
        return of(Operation.SEND_MIDDLE).payload(payload);
    }

    /** A SEND Last. */
    public static Packet sendLast(int payload) {
        return of(Operation.SEND_LAST).payload(payload);
    }

    /** A WRITE Only. */
    public static Packet write(int payload) {
        return of(Operation.WRITE_ONLY).payload(payload);
    }

    /** A WRITE First; give the whole message's {@link #length}. */
    public static Packet writeFirst(int payload) {
        return of(Operation.WRITE_FIRST).payload(payload);
    }

    /** A WRITE Middle. */
    public static Packet writeMiddle(int payload) {
        return of(Operation.WRITE_MIDDLE).payload(payload);
    }

    /** A WRITE Last. */
    public static Packet writeLast(int payload) {
        return of(Operation.WRITE_LAST).payload(payload);
    }

    /** A READ request. */
    public static Packet read(int length) {
        return of(Operation.READ_REQUEST).length(length);
    }

    /** A fetch-and-add. */
    public static Packet fetchAdd(long addend) {
        return of(Operation.FETCH_ADD).with(copy -> copy.operand = addend);
    }

    /** A compare-and-swap. */
    public static Packet compareSwap(long expected, long replacement) {
        return of(Operation.COMPARE_SWAP)
                .with(copy -> copy.compare = expected)
                .with(copy -> copy.operand = replacement);
    }

    /** An ATOMIC WRITE of 8 bytes. */
    public static Packet atomicWrite() {
        return of(Operation.ATOMIC_WRITE).payload(Long.BYTES).length(Long.BYTES);
    }

    /** A FLUSH of a range to global visibility. */
    public static Packet flush(int length) {
        return of(Operation.FLUSH).length(length).edit(builder -> builder.feth(0, 1));
    }

    /** Carries this many bytes, up to {@link #MAX_PAYLOAD}. */
    public Packet payload(int bytes) {
        Limits.check("a payload", bytes, 0, MAX_PAYLOAD);
        return with(copy -> copy.payload = bytes);
    }

    /** Makes every payload byte {@code value}. */
    public Packet filledWith(int value) {
        return with(copy -> copy.fill = value & 0xFF);
    }

    /** States this length in the RETH, in place of the payload's. */
    public Packet length(long bytes) {
        Limits.check("a RETH length", bytes, 0, 0xFFFFFFFFL);
        return with(copy -> copy.length = bytes);
    }

    /** Addresses the byte at {@code offset} from the region's start, whatever the key. */
    public Packet at(long offset) {
        return with(copy -> copy.address = offset).with(copy -> copy.absolute = false);
    }

    /** States this very address. */
    public Packet address(long value) {
        return with(copy -> copy.address = value).with(copy -> copy.absolute = true);
    }

    /** Names another R_Key. */
    public Packet key(Key name) {
        return with(copy -> copy.key = name);
    }

    /** Inverts these bits of the R_Key or of the key to invalidate. */
    public Packet flipKey(int bits) {
        return with(copy -> copy.keyFlip = bits);
    }

    /** Inverts these bits of the Q_Key. */
    public Packet flipQueueKey(int bits) {
        return with(copy -> copy.queueKeyFlip = bits);
    }

    /** Turns the Last or Only of a SEND or WRITE into its form with immediate. */
    public Packet immediate(int value) {
        Operation form = switch (operation) {
            case SEND_LAST -> Operation.SEND_LAST_WITH_IMMEDIATE;
            case SEND_ONLY -> Operation.SEND_ONLY_WITH_IMMEDIATE;
            case WRITE_LAST -> Operation.WRITE_LAST_WITH_IMMEDIATE;
            case WRITE_ONLY -> Operation.WRITE_ONLY_WITH_IMMEDIATE;
            default -> throw new IllegalArgumentException(operation.text() + " has no form with immediate");
        };
        return with(copy -> copy.operation = form).edit(builder -> builder.immediate(value));
    }

    /** Turns the Last or Only of a SEND into its form with invalidate. */
    public Packet invalidate(Key name) {
        Operation form = switch (operation) {
            case SEND_LAST -> Operation.SEND_LAST_WITH_INVALIDATE;
            case SEND_ONLY -> Operation.SEND_ONLY_WITH_INVALIDATE;
            default -> throw new IllegalArgumentException(operation.text() + " has no form with invalidate");
        };
        return with(copy -> copy.operation = form).key(name);
    }

    /** Uses the opcode and headers of this transport, whatever the QP's. */
    public Packet transport(QpType type) {
        return with(copy -> copy.transport = type);
    }

    /** Overwrites the opcode byte, and leaves the headers as they are. */
    public Packet opcode(int code) {
        return with(copy -> copy.opcode = code & 0xFF);
    }

    /** Clears AckReq. */
    public Packet noAckRequest() {
        return edit(builder -> builder.ackRequest(false));
    }

    /** States and appends this pad, whatever the payload needs. */
    public Packet pad(int bytes) {
        Limits.check("a pad", bytes, 0, 3);
        return edit(builder -> builder.padCount(bytes).padLength(bytes));
    }

    /** Carries this P_Key. */
    public Packet partitionKey(int value) {
        return edit(builder -> builder.partitionKey(value));
    }

    /** Carries a wrong ICRC. */
    public Packet badIcrc() {
        return with(copy -> copy.badIcrc = true);
    }

    /** Keeps only the first bytes. If they hold a BTH, a right ICRC follows them. */
    public Packet cutTo(int bytes) {
        Limits.check("a cut", bytes, 1, MAX_PAYLOAD);
        return with(copy -> copy.cut = bytes);
    }

    /** Changes any other field just before the packet is sent. The destination QP cannot be changed. */
    public Packet edit(Consumer<PacketBuilder> change) {
        return with(copy -> copy.edits = edits.andThen(change));
    }

    Packet exactKey(int value) {
        return with(copy -> copy.exactKey = value);
    }

    Packet data(byte[] bytes) {
        return payload(bytes.length).with(copy -> copy.data = bytes);
    }

    Packet syndrome(int value) {
        return with(copy -> copy.syndrome = value);
    }

    /** States this MSN, counted from the case's start, in place of the true one. */
    Packet msn(int value) {
        return with(copy -> copy.msn = value);
    }

    Packet sourceQp(int value) {
        return with(copy -> copy.sourceQp = value);
    }

    Packet destinationQp(int value) {
        return with(copy -> copy.destinationQp = value);
    }

    /** Changes the headers before the BTH, which only a crafted frame can have. */
    Packet framing(Consumer<FrameBuilder> change) {
        return with(copy -> copy.framing = framing == null ? change : framing.andThen(change));
    }

    Operation operation() {
        return operation;
    }

    boolean isNak() {
        return !Syndrome.isAck(syndrome);
    }

    /** How many PSNs the packet takes if it is a request. */
    int psnCount(int mtu) {
        return operation == Operation.READ_REQUEST ? Mtu.packets(Math.max(0, length), mtu) : 1;
    }

    Set<Need> needs(QpType type) {
        Set<Need> needs = Needs.of(operation);
        byte[] bytes = toBytes(new Connection(type, 0, 0, 0, 0, Host.BASE, ANY_KEYS), 0, 0, new byte[payload]);
        Hazard hazard = cut < PacketView.BTH_LENGTH
                ? Hazard.DANGEROUS
                : Hazard.of(PacketView.of(Arrays.copyOf(bytes, Math.min(cut, bytes.length) + Icrc.LENGTH)));
        if (hazard != null) {
            needs.add(hazard.need());
        }
        if (operation.kind().isRequest()) {
            needs.add(Need.RESPONDER);
        }
        return needs;
    }

    /** The key that the packet invalidates if it is executed. Of a key given as a number, that may be the window's. */
    @Nullable
    Key invalidates() {
        return !operation.on(Transport.RC).has(Header.IETH) ? null : exactKey == null ? key : Key.PREVIOUS_WINDOW;
    }

    boolean flipsKey() {
        return keyFlip != 0;
    }

    /** Bytes that differ from one {@code serial} to the next, and from the memory's background. */
    byte[] payloadFor(int serial) {
        if (data != null) {
            return data;
        }
        byte[] bytes = new byte[payload];
        if (fill >= 0) {
            Arrays.fill(bytes, (byte) fill);
        } else {
            new SplittableRandom(serial).nextBytes(bytes);
        }
        return bytes;
    }

    /** Sends the packet, and returns what it was without its ICRC. */
    byte[] sendOver(Wire wire, Connection connection, int psn, int trueMsn, byte[] contents) {
        if (framing != null || destinationQp >= 0) {
            throw new IllegalArgumentException(
                    "only roce craft can change the destination QP or the headers before the BTH");
        }
        byte[] bytes = toBytes(connection, psn, trueMsn, contents);
        wire.send(bytes, badIcrc, cut);
        return Arrays.copyOf(bytes, Math.min(cut, bytes.length));
    }

    /** The whole frame, behind these headers. */
    byte[] toFrame(FrameBuilder headers, Connection connection, int psn, int trueMsn, byte[] contents) {
        if (badIcrc) {
            headers.icrc(right -> ~right);
        }
        if (framing != null) {
            framing.accept(headers);
        }
        byte[] bytes = toBytes(connection, psn, trueMsn, contents);
        if (cut >= PacketView.BTH_LENGTH) {
            return headers.build(Arrays.copyOf(bytes, Math.min(cut, bytes.length)));
        }
        ByteBuf frame = Unpooled.buffer();
        headers.writeHeaders(frame, cut);
        return ByteBufUtil.getBytes(frame.writeBytes(bytes, 0, cut));
    }

    private byte[] toBytes(Connection connection, int psn, int trueMsn, byte[] contents) {
        long start = absolute ? address : connection.address() + address;
        int remoteKey = (exactKey != null ? exactKey : connection.key(key)) ^ keyFlip;
        Transport service = QpSetup.transportOf(transport != null ? transport : connection.type());
        PacketBuilder builder = PacketBuilder.of(operation == Operation.CNP ? Opcode.CNP : operation.on(service))
                .psn(Psn.add(connection.firstPsn(), psn))
                .ackRequest(operation.kind().isRequest())
                .aeth(syndrome, Psn.add(connection.firstMsn(), msn != null ? msn : trueMsn))
                .deth(QpSetup.QUEUE_KEY ^ queueKeyFlip, sourceQp >= 0 ? sourceQp : connection.probeQp())
                .reth(start, remoteKey, length < 0 ? payload : length)
                .atomicEth(start, remoteKey, operand, compare)
                .ieth(remoteKey)
                .payload(contents);
        edits.accept(builder);
        byte[] bytes = builder.destinationQp(destinationQp >= 0 ? destinationQp : connection.qpNumber())
                .toBytes();
        if (opcode >= 0) {
            bytes[0] = (byte) opcode;
        }
        return bytes;
    }

    private Packet with(Consumer<Packet> change) {
        Packet copy = new Packet(operation);
        copy.transport = transport;
        copy.opcode = opcode;
        copy.payload = payload;
        copy.fill = fill;
        copy.length = length;
        copy.address = address;
        copy.absolute = absolute;
        copy.key = key;
        copy.keyFlip = keyFlip;
        copy.queueKeyFlip = queueKeyFlip;
        copy.operand = operand;
        copy.compare = compare;
        copy.badIcrc = badIcrc;
        copy.cut = cut;
        copy.edits = edits;
        copy.exactKey = exactKey;
        copy.data = data;
        copy.syndrome = syndrome;
        copy.msn = msn;
        copy.destinationQp = destinationQp;
        copy.framing = framing;
        copy.sourceQp = sourceQp;
        change.accept(copy);
        return copy;
    }
}
