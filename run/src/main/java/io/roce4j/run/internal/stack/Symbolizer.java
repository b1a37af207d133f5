package io.roce4j.run.internal.stack;

import io.roce4j.run.CheckFinding.Frame;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Asks {@code addr2line} for the functions, files and lines of stacks. It is used by one thread. */
public final class Symbolizer {
    private static final Duration PATIENCE = Duration.ofSeconds(20);
    private static final Pattern PLACE = Pattern.compile("(.*):(\\d+|\\?).*");
    /** What libibverbs and librdmacm have inline. By name, since addr2line 2.40 gives a header's first function the wrong file. */
    private static final Pattern INLINE_VERB = Pattern.compile("_*ibv_.*|rdma_(post|get_send|get_recv|reg|dereg)_\\w+");

    // As in elf.h, for 64 bits.
    private static final int E_SHOFF = 0x28;
    private static final int E_SHNUM = 0x3c;
    private static final int SECTION_HEADER = 64;
    private static final int SH_TYPE = 4;
    private static final int SHT_SYMTAB = 2;

    private final Map<Stack.Site, List<Frame>> known = new HashMap<>();

    /** Returns the frames of a stack, those of inlined functions too, as far as {@code main}. */
    public List<Frame> framesOf(Stack stack) {
        stack.sites().stream()
                .filter(site -> !known.containsKey(site))
                .distinct()
                .collect(Collectors.groupingBy(Stack.Site::library))
                .forEach(this::resolve);
        List<Frame> frames = new ArrayList<>();
        for (Stack.Site site : stack.sites()) {
            for (Frame frame : known.getOrDefault(site, List.of())) {
                boolean inVerb = frames.isEmpty()
                        && frame.function() != null
                        && INLINE_VERB.matcher(frame.function()).matches();
                if (!inVerb) {
                    frames.add(frame);
                }
                if ("main".equals(frame.function())) {
                    return frames;
                }
            }
        }
        return frames;
    }

    /** For each address, addr2line repeats it, and then gives two lines for each function that was inlined there. */
    private void resolve(String library, List<Stack.Site> sites) {
        Deque<String> lines = new ArrayDeque<>(ask(library, sites));
        boolean named = hasSymbolTable(library);
        for (Stack.Site site : sites) {
            List<Frame> frames = new ArrayList<>();
            lines.poll();
            while (lines.size() >= 2 && !lines.getFirst().startsWith("0x")) {
                String function = lines.remove();
                Matcher place = PLACE.matcher(lines.remove());
                boolean located = place.matches()
                        && !place.group(1).equals("??")
                        && place.group(2).matches("[1-9]\\d{0,8}");
                frames.add(new Frame(
                        function.equals("??") || !(named || located) ? null : function,
                        located ? place.group(1) : null,
                        located ? Integer.valueOf(place.group(2)) : null,
                        library,
                        site.offset()));
            }
            if (frames.isEmpty()) {
                frames.add(new Frame(null, null, null, library, site.offset()));
            }

            known.put(site, frames);
        }
    }

    /** Without one, addr2line names the nearest exported function, which is mostly another. */
    private static boolean hasSymbolTable(String library) {
        try (FileChannel file = FileChannel.open(Path.of(library))) {
            ByteBuffer elf = file.map(FileChannel.MapMode.READ_ONLY, 0, Math.min(file.size(), Integer.MAX_VALUE))
                    .order(ByteOrder.nativeOrder());
            return IntStream.range(0, elf.getChar(E_SHNUM))
                    .anyMatch(section ->
                            elf.getInt((int) elf.getLong(E_SHOFF) + section * SECTION_HEADER + SH_TYPE) == SHT_SYMTAB);
        } catch (IOException | IndexOutOfBoundsException | InvalidPathException e) {
            return false;
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // ending a process cannot fail
    private static List<String> ask(String library, List<Stack.Site> sites) {
        List<String> command = new ArrayList<>(List.of("addr2line", "-a", "-f", "-i", "-C", "-e", library));
        sites.forEach(site -> command.add("0x" + Long.toHexString(site.offset())));
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD);
        builder.environment().remove("DEBUGINFOD_URLS");
        try {
            Process process = builder.start();
            process.onExit()
                    .orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS)
                    .exceptionally(late -> process.destroyForcibly());
            try (BufferedReader answer = process.inputReader()) {
                return answer.lines().toList();
            }
        } catch (IOException | UncheckedIOException e) {
            return List.of();
        }
    }
}
