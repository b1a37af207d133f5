package io.roce4j.analyzer.html;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.MutableConfigOverride;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Finding;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/** The page's data, as JSON in compressed blocks. The script unpacks a block when it first needs something in it. */
final class Shelf {
    private static final int BLOCK_BYTES = 128 * 1024;
    private static final ObjectMapper MAPPER = JsonMapper.builder()
            .defaultPropertyInclusion(
                    JsonInclude.Value.construct(JsonInclude.Include.NON_NULL, JsonInclude.Include.ALWAYS))
            // The table's row has these already, or the page does not show them.
            .withConfigOverride(
                    Connection.class,
                    ignoring(
                            "id",
                            "aliases",
                            "transport",
                            "service",
                            "worst",
                            "durationNanos",
                            "packets",
                            "goodputBitsPerSecond"))
            .withConfigOverride(Connection.Side.class, ignoring("paceAfterCnps"))
            .withConfigOverride(Connection.TrafficClass.class, ignoring("sourcePorts"))
            .withConfigOverride(Finding.class, ignoring("details"))
            .build();

    private static final class Block {
        private final List<Long> keys = new ArrayList<>();
        private final ByteArrayOutputStream json = new ByteArrayOutputStream(BLOCK_BYTES + BLOCK_BYTES / 4);
    }

    private final Map<String, Block> open = new LinkedHashMap<>();
    private final List<String> packed = new ArrayList<>();
    private @Nullable CompletableFuture<String> packing;
    private long bytes;

    private static Consumer<MutableConfigOverride> ignoring(String... names) {
        return override -> override.setIgnorals(JsonIgnoreProperties.Value.forIgnoredProperties(names));
    }

    /** Adds a value that the script looks up by its kind and key. */
    void put(String kind, long key, Object value) throws IOException {
        open.computeIfAbsent(kind, unused -> new Block()).keys.add(key);
        append(kind, value);
    }

    /** Adds to a list that the script reads whole. */
    void append(String kind, Object value) throws IOException {
        Block block = open.computeIfAbsent(kind, unused -> new Block());
        block.json.write(block.json.size() == 0 ? '[' : ',');
        MAPPER.writeValue(block.json, value);
        if (block.json.size() >= BLOCK_BYTES) {
            pack(kind, block);
            open.remove(kind);
        }
    }

    /** Whether the packed blocks take less than a part of the page's room. */
    boolean isUnder(double part) {
        return bytes < part * Limits.ROOM_BYTES;
    }

    /** Packs the open blocks, so that they count. */
    void flush() throws IOException {
        for (Map.Entry<String, Block> entry : open.entrySet()) {
            pack(entry.getKey(), entry.getValue());
        }
        open.clear();
        awaitPacking();
    }

    /** It holds nothing but our own names, numbers and base64, so nothing in it can end a script element. */
    String toJson() throws IOException {
        flush();
        return "[" + String.join(",\n", packed) + "]";
    }

    /** It is compressed on another thread, and counts once the next is begun. */
    private void pack(String kind, Block block) {
        awaitPacking();
        packing = CompletableFuture.supplyAsync(
                () -> textOf(kind, block), task -> new Thread(task, "roce-packer").start());
    }

    private void awaitPacking() {
        if (packing != null) {
            String text = packing.join();
            packing = null;
            packed.add(text);
            bytes += text.length();
        }
    }

    private static String textOf(String kind, Block block) {
        block.json.write(']');
        ByteArrayOutputStream gzip = new ByteArrayOutputStream(BLOCK_BYTES / 4);
        try {
            try (OutputStream out = new GZIPOutputStream(gzip, BLOCK_BYTES / 8)) {
                block.json.writeTo(out);
            }
            return MAPPER.writeValueAsString(
                    new TreeMap<>(Map.of("kind", kind, "keys", block.keys, "gzip", gzip.toByteArray())));
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }
}
