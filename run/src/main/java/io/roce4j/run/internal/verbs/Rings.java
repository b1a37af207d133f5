package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.os.SharedFile;
import io.roce4j.transport.internal.os.Libc;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/** Lays the rings of one context in its device file. */
final class Rings {
    private static final int PAGE = Libc.getpagesize();

    private final SharedFile file;
    private final Map<Integer, Deque<Long>> vacantBySize = new HashMap<>();
    private long end;

    Rings(SharedFile file) {
        this.file = file;
    }

    Ring create(int entries, int entrySize) {
        return new Ring(this, entries, entrySize);
    }

    SharedFile.Part allocate(int size) {
        int pages = (size + PAGE - 1) & -PAGE;
        Deque<Long> vacant = vacant(pages);
        SharedFile.Part part = file.map(vacant.isEmpty() ? end : vacant.getFirst(), pages);
        if (vacant.pollFirst() == null) {
            end += pages;
        }
        return part;
    }

    void free(SharedFile.Part part) {
        part.close();
        vacant(part.size()).addLast(part.offset());
    }

    void close() {
        file.close();
    }

    private Deque<Long> vacant(int size) {
        return vacantBySize.computeIfAbsent(size, pages -> new ArrayDeque<>());
    }
}
