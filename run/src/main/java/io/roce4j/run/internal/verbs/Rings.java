package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.os.SharedFile;

/** Lays the rings of one context in its device file. No place is used twice, so a stale mapping harms nothing. */
final class Rings {
    /** The largest page of any machine. */
    private static final int ALIGNMENT = 1 << 16;

    private final SharedFile file;
    private long free;

    /** A place in the file, and our mapping of it. */
    record Place(long offset, SharedFile.Part memory) {}

    Rings(SharedFile file) {
        this.file = file;
    }

    Ring create(int entries, int entrySize) {
        return new Ring(this, entries, entrySize);
    }

    Place allocate(int size) {
        int pages = (size + ALIGNMENT - 1) & -ALIGNMENT;
        Place place = new Place(free, file.map(free, pages));
        free += pages;
        return place;
    }

    void close() {
        file.close();
    }
}
