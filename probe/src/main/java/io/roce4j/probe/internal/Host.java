package io.roce4j.probe.internal;

import io.roce4j.transport.Access;
import io.roce4j.transport.QpState;
import io.roce4j.transport.WindowType;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Verbs on the target's side. Objects are named by small numbers that the caller picks, and memory is one buffer at
 * {@link #BASE}. A verb that the target refuses throws {@link Unavailable}.
 */
public interface Host {
    long BASE = 0x10000000L;

    /** Creates and connects a QP, and returns its number. */
    int createQp(int qp, QpSetup setup);

    /** Connects a QP that is in RESET. */
    void connect(int qp, QpSetup setup);

    void moveTo(int qp, QpState state);

    /** The state, as libibverbs numbers it. */
    int state(int qp);

    void destroyQp(int qp);

    /** Returns the region's key. */
    int register(int region, int domain, int offset, int length, Set<Access> access);

    /** Returns the region's key, which some devices change. */
    int reregister(int region, int domain, Set<Access> access);

    /** Re-registers a region over another range. */
    void relocate(int region, int offset, int length);

    void deregister(int region);

    /** Returns the window's first key. */
    int allocateWindow(int window, int domain, WindowType type);

    /** Binds a window under its next key, waits for that to complete, and returns the key. */
    int bind(int qp, int window, int region, int offset, int length, Set<Access> access);

    /** Invalidates a type 2 window and waits for that to complete. */
    void invalidate(int qp, int key);

    void deallocateWindow(int window);

    /** Posts a receive under the region's L_Key, or under {@code staleKey} if the region is closed. */
    void postReceive(int qp, long id, int offset, int length, int region, int staleKey);

    /** Posts a request whose buffer lies in a region that starts at {@code origin}. */
    void post(int qp, long id, int region, int origin, Work work);

    /** The QP's next completion. */
    @Nullable
    WorkDone poll(int qp, Wait wait);

    /** Takes the async events that wait, as libibverbs numbers them. */
    List<Integer> events();

    /** Sets byte i of the memory to i mod 251. */
    void fill(int length);

    /** An array that starts with the memory's first {@code length} bytes. It is good until the next packet. */
    byte[] memory(int length);

    /** Closes every object. */
    void releaseAll();

    /** What {@link #fill} leaves. */
    static byte[] background(int length) {
        byte[] bytes = new byte[length];
        for (int i = 0; i < length; i++) {
            bytes[i] = (byte) (i % 251);
        }
        return bytes;
    }
}
