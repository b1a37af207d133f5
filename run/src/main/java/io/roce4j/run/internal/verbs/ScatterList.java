package io.roce4j.run.internal.verbs;

import io.roce4j.transport.DeviceLimits;
import io.roce4j.transport.Sge;
import java.nio.ByteBuffer;

/** An array of {@code struct rxe_sge}. */
final class ScatterList {
    static final int ENTRY_SIZE = 16;

    private static final int LENGTH = 8;
    private static final int KEY = 12;

    private ScatterList() {}

    static Sge[] read(ByteBuffer ring, int start, int count) {
        Sge[] entries = new Sge[count];
        for (int i = 0, at = start; i < count; i++, at += ENTRY_SIZE) {
            long length = Integer.toUnsignedLong(ring.getInt(at + LENGTH));
            entries[i] =
                    new Sge(ring.getLong(at), Math.min(length, DeviceLimits.MAX_MESSAGE_LENGTH), ring.getInt(at + KEY));
        }
        return entries;
    }

    /** Returns a list that fails whatever uses it, since no key is 0. */
    static Sge[] unusable() {
        return new Sge[] {new Sge(0, DeviceLimits.MAX_MESSAGE_LENGTH, 0)};
    }
}
