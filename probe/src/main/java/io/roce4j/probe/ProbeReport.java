package io.roce4j.probe;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.roce4j.probe.CaseResult.Outcome;
import io.roce4j.probe.internal.Printable;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;

/** The results of a run, as text, JSON or JUnit XML. */
public final class ProbeReport {
    private static final int SCHEMA = 1;
    private static final int NAMES_SHOWN = 12;
    private static final String NO_LONGER_FAILS = "it passes, but is listed as an expected failure";

    private final String target;
    private final List<CaseResult> results;
    private final Map<CaseResult, Path> captures = new HashMap<>();

    private final List<String> notes;
    private final Set<String> expectedFailures = new HashSet<>();

    ProbeReport(String target, List<CaseResult> results, List<String> notes) {
        this.notes = notes;
        this.target = target;
        this.results = List.copyOf(results);
    }

    /** The results in the order run. */
    public List<CaseResult> results() {
        return results;
    }

    /** The results with this outcome. */
    public List<CaseResult> with(Outcome outcome) {
        return results.stream().filter(result -> result.outcome() == outcome).toList();
    }

    /** Says that these cases are known to fail. The reports then tell them from new failures. */
    public void expectFailures(Collection<ProbeCase> cases) {
        cases.forEach(each -> expectedFailures.add(each.name()));
    }

    /** The failures that were not expected, and the passes of cases that were expected to fail. */
    public List<CaseResult> surprises() {
        return results.stream().filter(this::isSurprise).toList();
    }
    /** The cases that could not run, but for those behind a lack that is itself reported. */
    public List<CaseResult> unexplainedSkips() {
        return with(Outcome.SKIP).stream().filter(result -> result.lack == null).toList();
    }

    /** A case that was listed for a lack may pass, since the lack is now reported apart from it. */
    private boolean isSurprise(CaseResult result) {
        return result.outcome() == (isExpectedToFail(result) ? Outcome.PASS : Outcome.FAIL)
                && (result.outcome() == Outcome.FAIL || results.stream().allMatch(each -> each.lack == null));
    }

    private boolean isExpectedToFail(CaseResult result) {
        return expectedFailures.contains(result.listedAs.name());
    }

    private long knownFailures() {
        return with(Outcome.FAIL).stream().filter(this::isExpectedToFail).count();
    }

    /** Writes a capture of each failure, as {@code group/name.pcapng} below a directory. The reports then name them. */
    public void saveCaptures(Path directory) throws IOException {
        for (CaseResult failure : with(Outcome.FAIL)) {
            Path file = directory.resolve(failure.probeCase().name() + ".pcapng");
            Files.createDirectories(file.toAbsolutePath().getParent());
            failure.writeCapture(file);
            captures.put(failure, file);
        }
    }

    /** The first failure of each cause in full, what the device lacks, the reasons for skipping, and the totals. */
    public String toText() {
        StringBuilder text = new StringBuilder();
        surprises().stream()
                .filter(result -> result.lack == null)
                .collect(Collectors.groupingBy(
                        result -> result.cause.isEmpty() ? result : result.cause,
                        LinkedHashMap::new,
                        Collectors.toList()))
                .values()
                .forEach(alike -> text.append(describe(alike)));
        List<CaseResult> lacks = with(Outcome.FAIL).stream()
                .filter(result -> result.lack != null)
                .toList();
        lacks.forEach(lack -> text.append(isSurprise(lack) ? Printable.of(lack.toString()) + "\n" : ""));
        if (!lacks.isEmpty()) {
            String needs = lacks.stream()
                    .map(lack -> Objects.requireNonNull(lack.lack).id())
                    .collect(Collectors.joining(","));
            text.append("To accept what the device lacks, add: --without ")
                    .append(needs)
                    .append("\n\n");
        }
        notes.forEach(note -> text.append("note: ").append(note).append('\n'));
        with(Outcome.SKIP).stream()
                .collect(Collectors.groupingBy(ProbeReport::reasonInShort, LinkedHashMap::new, Collectors.counting()))
                .forEach((reason, count) -> text.append(count)
                        .append(" skipped: ")
                        .append(Printable.of(reason))
                        .append('\n'));
        return text + target + ": " + with(Outcome.PASS).size() + " passed, "
                + with(Outcome.FAIL).size() + " failed"
                + (knownFailures() > 0 ? " (" + knownFailures() + " as expected), " : ", ")
                + with(Outcome.SKIP).size() + " skipped\n";
    }

    private static String reasonInShort(CaseResult skip) {
        return skip.lack != null
                ? "needs what the device lacks"
                : skip.message().replaceFirst("(?<=needs an agent),.*", "");
    }

    private String describe(List<CaseResult> alike) {
        CaseResult first = alike.get(0);
        if (first.outcome() == Outcome.PASS) {
            return first + ": " + NO_LONGER_FAILS + "\n";
        }
        String others = alike.stream()
                .skip(1)
                .limit(NAMES_SHOWN)
                .map(each -> each.probeCase().name())
                .collect(Collectors.joining(", "));
        return Printable.of(first.toString()) + "\n" + details(first).indent(2)
                + (alike.size() == 1
                        ? ""
                        : "  " + (alike.size() - 1) + " more failed in the same way: " + others
                                + (alike.size() > NAMES_SHOWN + 1 ? ", ...\n" : "\n"))
                + "\n";
    }

    private String details(CaseResult failure) {
        List<String> lines = new ArrayList<>();
        lines.add("expects: " + failure.probeCase().expectation());
        lines.add("ground:  " + failure.probeCase().ground());
        if (captures.containsKey(failure)) {
            lines.add("capture: " + captures.get(failure));
        }
        failure.recording.time().forEach(lines::add);
        failure.trace().forEach(line -> lines.add("  " + line));
        return lines.stream().map(Printable::of).collect(Collectors.joining("\n"));
    }

    /** One object with {@code schema}, {@code target}, the totals and {@code cases}. */
    public String toJson() {
        ObjectNode root = new ObjectMapper()
                .createObjectNode()
                .put("schema", SCHEMA)
                .put("target", target)
                .put("passed", with(Outcome.PASS).size())
                .put("failed", with(Outcome.FAIL).size())
                .put("skipped", with(Outcome.SKIP).size());
        notes.forEach(root.putArray("notes")::add);
        ArrayNode cases = root.putArray("cases");
        for (CaseResult result : results) {
            ObjectNode node = cases.addObject()
                    .put("name", result.probeCase().name())
                    .put("result", result.outcome().name().toLowerCase(Locale.ROOT))
                    .put("expects", result.probeCase().expectation())
                    .put("ground", result.probeCase().ground());
            if (result.outcome() != Outcome.PASS) {
                node.put("message", result.message());
            }
            if (result.outcome() == Outcome.FAIL) {
                result.trace().forEach(node.putArray("trace")::add);
                result.recording.simulationNanos.ifPresent(nanos -> node.put("simulationNanos", nanos));
            }
            if (isExpectedToFail(result)) {
                node.put("expectedToFail", true);
            }
            if (captures.containsKey(result)) {
                node.put("capture", captures.get(result).toString());
            }
        }
        return root.toPrettyString() + "\n";
    }

    /** One JUnit {@code testsuite}, with a case's group as its class. Store it as UTF-8. */
    public String toJUnitXml() {
        StringWriter text = new StringWriter();
        try {
            XMLStreamWriter xml = XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(text);
            xml.writeStartDocument("UTF-8", "1.0");
            xml.writeStartElement("testsuite");
            xml.writeAttribute("name", "roce probe " + target);
            xml.writeAttribute("tests", Integer.toString(results.size()));
            xml.writeAttribute("failures", Integer.toString(surprises().size()));
            xml.writeAttribute("errors", "0");
            xml.writeAttribute("skipped", Long.toString(with(Outcome.SKIP).size() + knownFailures()));
            for (CaseResult result : results) {
                writeCase(xml, result);
            }
            xml.writeEndDocument();
        } catch (XMLStreamException e) {
            throw new IllegalStateException(e);
        }
        return text + "\n";
    }

    private void writeCase(XMLStreamWriter xml, CaseResult result) throws XMLStreamException {
        String name = result.probeCase().name();
        xml.writeCharacters("\n");
        xml.writeStartElement("testcase");
        xml.writeAttribute("classname", name.replaceFirst("/.*", ""));
        xml.writeAttribute("name", name);
        if (result.outcome() != Outcome.PASS || isSurprise(result)) {
            xml.writeStartElement(isSurprise(result) ? "failure" : "skipped");
            xml.writeAttribute(
                    "message", result.outcome() == Outcome.PASS ? NO_LONGER_FAILS : Printable.of(result.message()));
            xml.writeCharacters(result.outcome() == Outcome.FAIL ? details(result) : "");
            xml.writeEndElement();
        }
        xml.writeEndElement();
    }
}
