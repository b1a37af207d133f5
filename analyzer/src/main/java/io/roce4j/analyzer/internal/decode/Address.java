package io.roce4j.analyzer.internal.decode;

import io.netty.buffer.ByteBuf;
import io.netty.util.NetUtil;
import io.roce4j.codec.FrameView;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A host, as a GID: an IPv4 address is ::ffff:a.b.c.d. */
public final class Address {
    private static final long GOLDEN = 0x9E37_79B9_7F4A_7C15L;

    /** With the same factor as addresses, the next tenant would hash as the next address does. */
    private static final long TENANT_FACTOR = 0xC2B2_AE3D_27D4_EB4FL;

    private final long high;
    private final long low;
    private final int tenant;

    /** All flows of a host share one instance, and so one text. */
    private @Nullable String text;

    public Address(long high, long low, int tenant) {
        this.high = high;
        this.low = low;
        this.tenant = tenant;
    }

    public long high() {
        return high;
    }

    public long low() {
        return low;
    }

    /** The VNI of the overlay that it lives in, the negated id of a {@linkplain VlanTenants tenant's VLAN}, or 0. */
    public int tenant() {
        return tenant;
    }

    public static Address sourceOf(FrameView frame) {
        return new Address(frame.sourceHigh(), frame.sourceLow(), frame.tenant());
    }

    public static Address destinationOf(FrameView frame) {
        return new Address(frame.destinationHigh(), frame.destinationLow(), frame.tenant());
    }

    /** The host with this address in a tenant's VLAN; 0 stands for none. */
    Address inVlan(int vlan) {
        return vlan == 0 ? this : new Address(high, low, -vlan);
    }

    /** The text of an address without the VLAN that may follow it. */
    public static String withoutVlan(String text) {
        int zone = text.indexOf('%');
        return zone < 0 ? text : text.substring(0, zone);
    }

    /** One that a packet's payload holds. */
    public static Address read(ByteBuf bytes, int at, boolean ipv6, int tenant) {
        return ipv6
                ? new Address(bytes.getLong(at), bytes.getLong(at + Long.BYTES), tenant)
                : new Address(0, (0xFFFFL << Integer.SIZE) | bytes.getUnsignedInt(at), tenant);
    }

    /** Folds one more value into a hash whose high bits are the well-mixed ones. */
    public static long mix(long hash, long value) {
        return (Long.rotateLeft(hash, 27) ^ value) * GOLDEN;
    }

    public static long hashOfDirection(Address source, Address destination) {
        return hashOfDirection(source.high, source.low, destination.high, destination.low, source.tenant);
    }

    static long hashOfDirection(
            long sourceHigh, long sourceLow, long destinationHigh, long destinationLow, int tenant) {
        return inTenant(
                mix(mix(0, sourceLow + GOLDEN * sourceHigh), destinationLow + GOLDEN * destinationHigh), tenant);
    }

    /** The hash of a direction that belongs to no tenant, had it belonged to one. */
    static long inTenant(long direction, int tenant) {
        return direction + TENANT_FACTOR * tenant;
    }

    public long hash() {
        return hashOfDirection(this, this);
    }

    public boolean isLinkLocal() {
        return isIpv4() ? (int) low >>> Short.SIZE == 0xA9FE : high >>> 54 == 0xFE80 >>> 6;
    }

    /** On native InfiniBand. */
    public boolean isLid() {
        return high == FrameView.LID_PREFIX;
    }

    public @Nullable Integer vni() {
        return tenant > 0 ? tenant : null;
    }

    /** With its VNI, for where hosts of all tenants are named together. */
    public String label() {
        return tenant > 0 ? this + " (VNI " + tenant + ")" : toString();
    }

    public boolean isIpv4() {
        return high == 0 && low >>> Integer.SIZE == 0xFFFF;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Address that && low == that.low && high == that.high && tenant == that.tenant;
    }

    @Override
    public int hashCode() {
        return (int) (hash() >>> Integer.SIZE);
    }

    InetAddress toInetAddress(boolean ipv6) {
        try {
            return ipv6 ? Inet6Address.getByAddress(null, bytes(), -1) : InetAddress.getByAddress(bytes());
        } catch (UnknownHostException impossible) {
            throw new IllegalStateException("sixteen bytes are always an address", impossible);
        }
    }

    private byte[] bytes() {
        return ByteBuffer.allocate(16).putLong(high).putLong(low).array();
    }

    @Override
    public String toString() {
        String known = text;
        if (known == null) {
            known = tenant < 0 ? format() + "%" + -tenant : format();
            text = known;
        }
        return known;
    }

    private String format() {
        if (isLid()) {
            return "LID " + low;
        }
        // NetUtil's first use lists the machine's interfaces, which an IPv4 capture need not wait for.
        return isIpv4() ? toInetAddress(false).getHostAddress() : NetUtil.bytesToIpAddress(bytes());
    }
}
