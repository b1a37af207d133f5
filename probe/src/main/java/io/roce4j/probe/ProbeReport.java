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
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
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
            failure.capture = file;
        }
    }

    /** The first failure of each cause in full, what the device lacks, the reasons for skipping, and the totals. */
    public String toText() {
        Map<Object, List<CaseResult>> causes = new LinkedHashMap<>();
        Map<String, Integer> skips = new LinkedHashMap<>();
        StringJoiner lacks = new StringJoiner(",", "To accept what the device lacks, add: --without ", "\n\n");
        for (CaseResult result : results) {
            if (isSurprise(result)) {
                Object cause = result.violation == null ? result : result.violation.signature;
                causes.computeIfAbsent(cause, first -> new ArrayList<>()).add(result);
            }
            if (result.outcome() == Outcome.SKIP) {
                String reason = result.message().replaceFirst("(?<=needs an agent),.*", "");
                skips.merge(result.lack == null ? reason : "needs what the device lacks", 1, Integer::sum);
            } else if (result.lack != null) {
                lacks.add(result.lack.id());
            }
        }
        StringBuilder text = new StringBuilder();
        causes.values().forEach(alike -> text.append(describe(alike)));
        text.append(lacks.setEmptyValue(""));
        notes.forEach(note -> text.append("note: " + note + "\n"));
        skips.forEach((reason, count) -> text.append(count + " skipped: " + Printable.of(reason) + "\n"));
        return text + target + ": " + count(Outcome.PASS) + " passed, " + count(Outcome.FAIL) + " failed"
                + (knownFailures() > 0 ? " (" + knownFailures() + " as expected), " : ", ") + count(Outcome.SKIP)
                + " skipped\n";
    }

    private int count(Outcome outcome) {
        return with(outcome).size();
    }

    private static String describe(List<CaseResult> alike) {
        CaseResult first = alike.get(0);
        if (first.outcome() == Outcome.PASS || first.lack != null) {
            return Printable.of(first + (first.lack == null ? ": " + NO_LONGER_FAILS : "")) + "\n";
        }
        StringJoiner others =
                new StringJoiner(", ", "  " + (alike.size() - 1) + " more failed in the same way: ", "\n");
        for (int i = 1; i < alike.size() && i <= NAMES_SHOWN; i++) {
            others.add(i == NAMES_SHOWN ? "..." : alike.get(i).probeCase().name());
        }
        return Printable.of(first.toString()) + "\n" + details(first).indent(2) + others.setEmptyValue("") + "\n";
    }

    private static String details(CaseResult failure) {
        List<String> lines = new ArrayList<>();
        lines.add("expects: " + failure.probeCase().expectation());
        lines.add("ground:  " + failure.probeCase().ground());
        if (failure.capture != null) {
            lines.add("capture: " + failure.capture);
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
                .put("passed", count(Outcome.PASS))
                .put("failed", count(Outcome.FAIL))
                .put("skipped", count(Outcome.SKIP));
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
            if (result.capture != null) {
                node.put("capture", result.capture.toString());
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
            xml.writeAttribute("skipped", Long.toString(count(Outcome.SKIP) + knownFailures()));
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
