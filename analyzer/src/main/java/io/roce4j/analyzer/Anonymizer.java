package io.roce4j.analyzer;

import io.netty.buffer.ByteBuf;
import io.roce4j.analyzer.internal.anonymize.Aliases;
import io.roce4j.analyzer.internal.anonymize.Frames;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.scope.Scope;
import io.roce4j.codec.capture.DamagedCaptureException;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.FrameSource;
import io.roce4j.codec.capture.LinkType;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.Map;
import java.util.TreeMap;

/**
 * Gives frames other addresses and takes their payload away, and keeps what the rules of RoCE itself look at. Each
 * instance has a secret key of its own, which is kept nowhere. It is for one thread at a time.
 */
public final class Anonymizer {
    private final Aliases aliases;
    private final Frames frames;

    /** Takes from the options which UDP ports carry RoCE. */
    public Anonymizer(AnalyzerOptions options) {
        this(options, randomKey());
    }

    Anonymizer(AnalyzerOptions options, byte[] key) {
        aliases = new Aliases(key);
        frames = new Frames(aliases, options.rocePorts());
    }

    private static byte[] randomKey() {
        byte[] key = new byte[16];
        new SecureRandom().nextBytes(key);
        return key;
    }

    /** Returns a copy that is valid until the next call. Of a frame that is not understood, no byte is captured. */
    public Frame copyOf(Frame frame) {
        return frames.copyOf(frame);
    }

    /** Returns what stands in for a host, which is written as for {@link AnalyzerOptions#host}. */
    public String aliasOf(String host) {
        return aliases.host(Scope.parseHost(host)).toString();
    }

    /** The real IP address, GID, LID or MAC address behind each alias so far. It is for the capture's owner alone. */
    public Map<String, String> originals() {
        Map<String, String> originals = new TreeMap<>();
        aliases.hosts().forEach((host, alias) -> {
            boolean padded = host.high() == 0 && host.low() >>> Integer.SIZE == 0; // As in RDMA-CM's header.
            if (!padded && !host.equals(alias)) {
                originals.put(alias.toString(), host.toString());
            }
        });
        aliases.macs().forEach((mac, alias) -> originals.put(Words.mac(alias), Words.mac(mac)));
        return originals;
    }

    /** Returns the copies of a source's frames, which keep their numbers. Closing it closes the source. */
    public FrameSource copiesOf(FrameSource source) {
        return new Copies(source);
    }

    private final class Copies implements FrameSource {
        private final FrameSource source;
        private Frame frame;

        Copies(FrameSource source) {
            this.source = source;
            frame = source;
        }

        @Override
        public boolean next() throws IOException {
            try {
                boolean more = source.next();
                frame = more ? copyOf(source) : frame;
                return more;
            } catch (DamagedCaptureException e) {
                throw e.named("The capture"); // The report quotes it, and a file is often named after its host.
            }
        }

        @Override
        public boolean hasBufferedFrame() {
            return false;
        }

        @Override
        public long droppedFrames() {
            return source.droppedFrames();
        }

        @Override
        public long bytesRead() {
            return source.bytesRead();
        }

        @Override
        public ByteBuf buffer() {
            return frame.buffer();
        }

        @Override
        public int offset() {
            return frame.offset();
        }

        @Override
        public int capturedLength() {
            return frame.capturedLength();
        }

        @Override
        public int originalLength() {
            return frame.originalLength();
        }

        @Override
        public long timestampNanos() {
            return frame.timestampNanos();
        }

        @Override
        public int interfaceId() {
            return frame.interfaceId();
        }

        @Override
        public LinkType linkType() {
            return frame.linkType();
        }

        @Override
        public void close() throws IOException {
            source.close();
        }
    }
}
