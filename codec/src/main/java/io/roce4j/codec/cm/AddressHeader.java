package io.roce4j.codec.cm;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.Optional;

/**
 * The 36 bytes with which RDMA-CM opens the private data of a REQ or SIDR_REQ.
 *
 * @param source the sender's address
 * @param sourcePort the sender's port
 * @param destination the address that the sender asked for; its port is in the {@link ServiceId}
 */
public record AddressHeader(InetAddress source, int sourcePort, InetAddress destination) {
    /** The header's length in bytes. */
    public static final int LENGTH = 36;

    private static final int IPV4 = 4;
    private static final int IPV6 = 6;

    /** Returns the header of a request for an RDMA-CM service; empty for all else, and for an unknown version. */
    public static Optional<AddressHeader> from(CmMessage message) {
        if (message.serviceId().filter(ServiceId::isRdmaCm).isEmpty() || message.get(CmField.IP_MAJOR_VERSION) != 0) {
            return Optional.empty();
        }
        int version = message.getInt(CmField.IP_VERSION);
        if (version != IPV4 && version != IPV6) {
            return Optional.empty();
        }
        int skip = version == IPV4 ? Gids.IPV4_OFFSET : 0;
        return Optional.of(new AddressHeader(
                address(message, CmField.IP_SOURCE, skip),
                message.getInt(CmField.IP_SOURCE_PORT),
                address(message, CmField.IP_DESTINATION, skip)));
    }

    /** Returns the private data after the header: 56 bytes of a REQ, 180 of a SIDR_REQ. */
    public static byte[] applicationData(CmMessage request) {
        byte[] all = request.privateData();
        return Arrays.copyOfRange(all, LENGTH, all.length);
    }

    /**
     * Makes this header and the application's bytes the private data of a REQ or SIDR_REQ, and returns that message.
     *
     * @throws IllegalArgumentException if the application's bytes do not fit
     */
    public CmMessage writeTo(CmMessage request, byte[] applicationData) {
        byte[] all = request.privateData();
        int room = all.length - LENGTH;
        if (applicationData.length > room) {
            throw new IllegalArgumentException(
                    "a " + request.type() + " holds " + room + " bytes of private data, not " + applicationData.length);
        }
        Arrays.fill(all, (byte) 0);
        System.arraycopy(applicationData, 0, all, LENGTH, applicationData.length);
        return request.privateData(all)
                .set(CmField.IP_VERSION, source instanceof Inet4Address ? IPV4 : IPV6)
                .set(CmField.IP_SOURCE_PORT, sourcePort)
                .setBytes(CmField.IP_SOURCE, Gids.padded(source))
                .setBytes(CmField.IP_DESTINATION, Gids.padded(destination));
    }

    private static InetAddress address(CmMessage message, CmField field, int skip) {
        return Gids.toAddress(Arrays.copyOfRange(message.getBytes(field), skip, Gids.LENGTH));
    }
}
