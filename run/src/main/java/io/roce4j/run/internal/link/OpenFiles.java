package io.roce4j.run.internal.link;

import io.roce4j.run.internal.os.Descriptors;
import io.roce4j.run.internal.os.Errno;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/** The open device files, by the keys that the preloaded library makes of their inodes. */
public final class OpenFiles {
    private final IntFunction<DeviceFile> verbs;
    private final Supplier<DeviceFile> cm;
    private final Map<Long, DeviceFile> byKey = new LinkedHashMap<>();

    public OpenFiles(IntFunction<DeviceFile> verbs, Supplier<DeviceFile> cm) {
        this.verbs = verbs;
        this.cm = cm;
    }

    /** Starts to serve the verbs file that a program has made and sent as {@code fd}. */
    DeviceFile openVerbs(long key, int fd) {
        if (byKey.containsKey(key)) {
            Descriptors.close(fd);
            throw new Errno(Errno.EINVAL, "the file has a context already");
        }
        return add(key, verbs.apply(fd));
    }

    /** Opens the connection manager's file, and returns the descriptor for the program. */
    int openCm() {
        DeviceFile file = cm.get();
        return add(file.events().inode(), file).events().takeReadingEnd();
    }

    DeviceFile find(long key) {
        DeviceFile file = byKey.get(key);
        if (file == null) {
            throw new Errno(Errno.EBADF, "the descriptor is not one of this device");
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

    private DeviceFile add(long key, DeviceFile file) {
        byKey.put(key, file);
        file.events().whenAbandoned(() -> {
            byKey.remove(key);
            file.close();
        });
        return file;
    }
}
