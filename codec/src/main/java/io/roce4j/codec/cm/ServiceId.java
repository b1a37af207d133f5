package io.roce4j.codec.cm;

/**
 * What a REQ or SIDR_REQ asks for. RDMA-CM makes it from a port space and a port.
 *
 * @param value the 64 bits on the wire
 */
public record ServiceId(long value) {
    /** RDMA-CM's port space for connections (RDMA_PS_TCP). */
    public static final int CONNECTED = 0x0106;
    /** RDMA-CM's port space for datagram services (RDMA_PS_UDP). */
    public static final int DATAGRAM = 0x0111;

    private static final int MAX_PORT = 0xffff;

    /** Returns RDMA-CM's service ID for a port in a port space. */
    public static ServiceId of(int portSpace, int port) {
        if (port < 0 || port > MAX_PORT) {
            throw new IllegalArgumentException("port " + port + " is not between 0 and " + MAX_PORT);
        }
        return new ServiceId((long) portSpace << Short.SIZE | port);
    }

    /** Returns whether this is in the range of IP-addressed services, whose requests carry an {@link AddressHeader}. */
    public boolean isRdmaCm() {
        return value >>> 24 == 1;
    }

    /** Returns the port space; meaningful if {@link #isRdmaCm}. */
    public int portSpace() {
        return (int) (value >>> Short.SIZE) & MAX_PORT;
    }

    /** Returns the port; meaningful if {@link #isRdmaCm}. */
    public int port() {
        return (int) value & MAX_PORT;
    }

    @Override
    public String toString() {
        return isRdmaCm() ? "port " + port() : "service 0x%016x".formatted(value);
    }
}
