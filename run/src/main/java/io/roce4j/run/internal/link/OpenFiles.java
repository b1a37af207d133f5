package io.roce4j.run.internal.link;

import io.roce4j.run.internal.os.Errno;
import io.roce4j.transport.internal.os.Libc;
import java.util.LinkedHashMap;
import java.util.Map;

/** The open device files, by their keys. */
final class OpenFiles {

    private final Map<Long, DeviceFile> byKey = new LinkedHashMap<>();

    DeviceFile find(long key) {
        DeviceFile file = byKey.get(key);
        if (file == null) {
            throw new Errno(Libc.EBADF, "the descriptor is not one of this device");
        }
        return file;
    }

    boolean isEmpty() {
        return byKey.isEmpty();
    }

    /** Closes every file under its programs. */
    void close() {
        for (DeviceFile file : byKey.values()) {
            file.close();
            file.events().close();
        }
        byKey.clear();
    }

    DeviceFile add(DeviceFile file) {
        long key = file.key();
        byKey.put(key, file);
        file.events().whenAbandoned(() -> {
            byKey.remove(key);
            file.close();
        });
        return file;
    }
}
