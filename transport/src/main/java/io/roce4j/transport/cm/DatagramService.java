package io.roce4j.transport.cm;

import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import java.net.InetAddress;

/** A peer's UD queue pair, as {@link ConnectionManager#resolve} found it. */
public final class DatagramService {
    private final InetAddress address;
    private final CmMessage answer;

    DatagramService(InetAddress address, CmMessage answer) {
        this.address = address;
        this.answer = answer;
    }

    /** Returns the address to make an address handle for. */
    public InetAddress address() {
        return address;
    }

    /** Returns the number of the peer's queue pair. */
    public int qpNumber() {
        return answer.getInt(CmField.SIDR_REP_QPN);
    }

    /** Returns the Q_Key that it accepts. */
    public int qkey() {
        return answer.getInt(CmField.SIDR_REP_QKEY);
    }

    /** Returns the peer's private data, padded with zeros to 136 bytes. */
    public byte[] privateData() {
        return answer.privateData();
    }
}
