package io.roce4j.analyzer.internal.findings;

import io.roce4j.analyzer.internal.nvme.NvmeLayer;
import io.roce4j.analyzer.internal.rpc.RpcLayer;
import io.roce4j.analyzer.upper.UpperLayer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The upper layers to look for, and what the user said about them. It is immutable. */
public final class LayerChoice {
    public static final LayerChoice BUILT_IN =
            new LayerChoice(List.of(new NvmeLayer(), new RpcLayer()), List.of(), new int[0]);

    private static final String NONE = "none";

    /** A layer, or none, for the connections with a port or a QP number; -1 stands for any. */
    private record Statement(int port, int qp, List<UpperLayer> layers) {}

    private final List<UpperLayer> layers;
    private final List<Statement> statements;

    private final int[] rocePorts;

    private LayerChoice(List<UpperLayer> layers, List<Statement> statements, int[] rocePorts) {
        this.rocePorts = rocePorts;
        this.layers = layers;
        this.statements = statements;
    }

    /** With one more layer, which is tried first. */
    public LayerChoice with(UpperLayer layer) {
        String name = layer.name();
        if (!name.matches("[a-z][a-z0-9._-]*")
                || name.equals(NONE)
                || !named(name).isEmpty()) {
            throw new IllegalArgumentException(
                    "an upper layer needs a name of its own in lower case, unlike '" + name + "'");
        }
        return new LayerChoice(prepend(layer, layers), statements, rocePorts);
    }

    /** With a statement such as "nvme" or "qp=17,rpcordma", which overrides the earlier ones. */
    public LayerChoice decodeAs(String text) {
        Matcher roce = Pattern.compile("\\s*udp(?:\\.port)?\\s*==?\\s*(\\d{1,9})\\s*,\\s*roce\\s*")
                .matcher(text.toLowerCase(Locale.ROOT));
        if (roce.matches()) {
            int port = Integer.parseInt(roce.group(1));
            if (port > 0xFFFF) {
                throw new IllegalArgumentException("--decode-as: " + port + " is too large for a port");
            }
            return new LayerChoice(
                    layers,
                    statements,
                    IntStream.concat(IntStream.of(rocePorts), IntStream.of(port))
                            .toArray());
        }
        Matcher parts = Pattern.compile(
                        "\\s*(?:(port|qp)\\s*==?\\s*(0x\\p{XDigit}{1,6}|\\d{1,8})\\s*,\\s*)?([^\\s,=]+)\\s*")
                .matcher(text.toLowerCase(Locale.ROOT));
        if (!parts.matches()) {
            throw new IllegalArgumentException(
                    "--decode-as takes LAYER, port=N,LAYER, qp=N,LAYER or udp=PORT,roce, not '" + text + "'");
        }
        String name = parts.group(3);
        if (named(name).isEmpty() && !name.equals(NONE)) {
            throw new IllegalArgumentException("--decode-as: there is no layer '" + name + "'; choose "
                    + layers.stream().map(UpperLayer::name).collect(Collectors.joining(", ")) + " or " + NONE);
        }
        String digits = parts.group(2);
        int number = digits == null ? -1 : digits.startsWith("0x") ? Integer.decode(digits) : Integer.parseInt(digits);
        boolean isPort = "port".equals(parts.group(1));
        if (number > (isPort ? 0xFFFF : 0xFFFFFF)) {
            throw new IllegalArgumentException("--decode-as: " + digits + " is too large for a " + parts.group(1));
        }
        return new LayerChoice(
                layers,
                prepend(new Statement(isPort ? number : -1, isPort ? -1 : number, named(name)), statements),
                rocePorts);
    }

    public List<UpperLayer> all() {
        return layers;
    }

    /** The UDP ports besides 4791 that carry RoCE. */
    public int[] rocePorts() {
        return rocePorts.clone();
    }

    public boolean hasStatements() {
        return !statements.isEmpty();
    }

    /** The one layer, or none, that the user named for a connection; null if nothing was said. Unknown numbers are -1. */
    public @Nullable List<UpperLayer> statedFor(int port, int qp, int otherQp) {
        for (Statement said : statements) {
            if ((said.port() < 0 || said.port() == port)
                    && (said.qp() < 0 || said.qp() == qp || said.qp() == otherQp)) {
                return said.layers();
            }
        }
        return null;
    }

    private List<UpperLayer> named(String name) {
        return layers.stream().filter(layer -> layer.name().equals(name)).toList();
    }

    private static <T> List<T> prepend(T first, List<T> rest) {
        List<T> all = new ArrayList<>(rest);
        all.add(0, first);
        return List.copyOf(all);
    }
}
