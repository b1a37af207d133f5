package io.roce4j.transport.internal.link;

import io.netty.util.NetUtil;
import io.roce4j.transport.internal.Checks;
import java.net.InetAddress;
import java.net.UnknownHostException;

/** Small jobs on IP addresses. */
public final class Addresses {
    private Addresses() {}

    /** Returns the address with these 4 or 16 bytes. */
    public static InetAddress of(byte[] bytes) {
        try {
            return InetAddress.getByAddress(bytes);
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException(e);
        }
    }

    /** Throws unless {@code address} can be a device's own. */
    public static void requireUnicast(InetAddress address) {
        Checks.argument(
                !address.isAnyLocalAddress() && !address.isMulticastAddress(),
                "a device needs one unicast address, since the ICRC covers it; " + NetUtil.toAddressString(address)
                        + " is not one");
    }
}
