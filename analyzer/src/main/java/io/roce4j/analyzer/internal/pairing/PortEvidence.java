package io.roce4j.analyzer.internal.pairing;

/** What the UDP source ports of two flows say of their being one connection, weakest first. */
enum PortEvidence {
    NONE,
    /** One port is derived from the QP that the other flow goes to. */
    ONE_NAMES_ITS_QP,
    /** Both use one port, as ConnectX does. */
    EQUAL,
    /** Each port is derived from the QP that the other flow goes to. */
    BOTH_NAME_THEIR_QP;

    private static final int FIRST_DYNAMIC = 0xC000;

    /** Each flow is given by its source port and its destination QP. */
    static PortEvidence of(int port, int qp, int otherPort, int otherQp) {
        boolean byRxe = port == rxePort(otherQp);
        boolean otherByRxe = otherPort == rxePort(qp);
        if ((byRxe && otherByRxe) || (hasLowBits(port, otherQp) && hasLowBits(otherPort, qp))) {
            return BOTH_NAME_THEIR_QP;
        }
        return port == otherPort ? EQUAL : byRxe || otherByRxe ? ONE_NAMES_ITS_QP : NONE;
    }

    /** Linux rxe takes hash_32 of the sending QP's number. */
    private static int rxePort(int qp) {
        return FIRST_DYNAMIC + ((qp * 0x61C8_8647) >>> 18);
    }

    /** Some NICs take the QP's number itself, within the dynamic ports or not. */
    private static boolean hasLowBits(int port, int qp) {
        return port == (FIRST_DYNAMIC | (qp & 0x3FFF)) || port == (qp & 0xFFFF);
    }
}
