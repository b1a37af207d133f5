package io.roce4j.run.internal.stack;

import io.roce4j.run.internal.os.Mappings;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Turns one process's return addresses into stacks, at once, since it may be gone by the time that one is printed. */
public final class Stacks {
    private static final int REMEMBERED = 1 << 14;
    private static final int ELF_TYPE = 16;
    private static final int FIXED_EXECUTABLE = 2;
    /** The frames of the libraries between a program and its device say nothing about the program. */
    private static final Pattern PLUMBING = Pattern.compile(".*/lib(roce-run|ibverbs|rdmacm|rxe|asan|c)[-.][^/]*");

    private final int pid;
    private final Map<ByteBuffer, Stack> known = new HashMap<>();
    private final TreeMap<Long, Code> codeByStart = new TreeMap<>();

    private record Code(long end, String file, long base) {}

    public Stacks(int pid) {
        this.pid = pid;
    }

    /** Returns the stack with these addresses. */
    public Stack of(ByteBuffer addresses) {
        if (!addresses.hasRemaining()) {
            return Stack.NONE;
        }
        Stack stack = known.get(addresses);
        if (stack == null) {
            List<Stack.Site> sites = new ArrayList<>();
            for (int at = 0; at < addresses.limit(); at += Long.BYTES) {
                siteOf(addresses.getLong(at) - 1)
                        .filter(site -> !PLUMBING.matcher(site.library()).matches())
                        .ifPresent(sites::add);
            }
            stack = new Stack(List.copyOf(sites));
            if (known.size() == REMEMBERED) {
                known.clear();
            }
            known.put(ByteBuffer.allocate(addresses.limit()).put(0, addresses, 0, addresses.limit()), stack);
        }
        return stack;
    }

    /** Notes that a library may have been unloaded. */
    public void forget() {
        known.clear();
        codeByStart.clear();
    }

    private Optional<Stack.Site> siteOf(long address) {
        if (codeAt(address).isEmpty()) {
            readMaps();
        }
        return codeAt(address)
                .filter(code -> code.file.startsWith("/"))
                .map(code -> new Stack.Site(code.file, address - code.base));
    }

    private Optional<Code> codeAt(long address) {
        return Optional.ofNullable(codeByStart.floorEntry(address))
                .map(Map.Entry::getValue)
                .filter(code -> address < code.end);
    }

    private void readMaps() {
        Map<String, Long> bases = new HashMap<>();
        codeByStart.clear();
        for (Mappings.Line line : Mappings.read(pid, Long.MAX_VALUE).orElse(List.of())) {
            if (line.offset() == 0) {
                bases.put(line.file(), line.start());
            }
            if ((line.flags() & Mappings.EXECUTABLE) != 0) {
                long base = line.file().startsWith("/") && isAtFixedAddress(line.file())
                        ? 0
                        : bases.getOrDefault(line.file(), 0L);
                codeByStart.put(line.start(), new Code(line.end(), line.file(), base));
            }
        }
    }

    private static boolean isAtFixedAddress(String file) {
        try (InputStream in = new FileInputStream(file)) {
            byte[] header = in.readNBytes(ELF_TYPE + 1);
            return header.length > ELF_TYPE && header[ELF_TYPE] == FIXED_EXECUTABLE;
        } catch (IOException e) {
            return false;
        }
    }
}
