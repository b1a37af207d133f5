package io.roce4j.probe.internal.script;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Takes a line apart into words and {@code name=value} fields. What nobody has asked for at the end is a mistake. */
public final class Words {
    private static final Pattern TOKEN = Pattern.compile("[<>|]|([^ =|]++) *+= *+([^ |]*+)|[^ |]++");

    private record Token(Value name, @Nullable Value value) {
        boolean is(String text) {
            return name.text().equalsIgnoreCase(text);
        }
    }

    private final SourceLine line;
    private final List<Token> tokens;
    private final Set<String> known = new LinkedHashSet<>();

    private Words(SourceLine line, List<Token> tokens) {
        this.line = line;
        this.tokens = tokens;
    }

    public static Words of(SourceLine line, Value.Variables variables) {
        List<Token> tokens = new ArrayList<>();
        for (Matcher token = TOKEN.matcher(line.text()); token.find(); ) {
            boolean field = token.group(1) != null;
            tokens.add(new Token(
                    new Value(line, token.start() + 1, token.group(field ? 1 : 0), variables),
                    field ? new Value(line, token.start(2) + 1, token.group(2), variables) : null));
        }
        return new Words(line, tokens);
    }

    /** Takes all that is left, as the parts between bars. */
    public List<Words> alternatives() {
        List<Words> parts = new ArrayList<>(List.of(new Words(line, new ArrayList<>())));
        for (Token token : tokens) {
            if (token.is("|")) {
                parts.add(new Words(line, new ArrayList<>()));
            } else {
                parts.get(parts.size() - 1).tokens.add(token);
            }
        }
        tokens.clear();
        return parts;
    }

    boolean has(String name) {
        return tokens.stream().anyMatch(token -> token.is(name));
    }

    /** Takes the next word, which messages call {@code what}. */
    public Value next(String what) {
        if (tokens.isEmpty() || tokens.get(0).value() != null) {
            Value found = tokens.isEmpty() ? null : tokens.get(0).name();
            throw line.error(found == null ? line.text().length() + 1 : found.column(), what + " is missing");
        }
        return tokens.remove(0).name();
    }

    /** Takes the word if the line has it. */
    public boolean flag(String name) {
        known.add(name);
        return take(name);
    }

    /** Like {@link #flag}, for a word that messages do not offer. */
    boolean take(String name) {
        return tokens.removeIf(token -> token.value() == null && token.is(name));
    }

    /** Takes the field if the line has it. */
    public Optional<Value> field(String name) {
        known.add(name + "=");
        List<Token> found = tokens.stream()
                .filter(token -> token.value() != null && token.is(name))
                .toList();
        if (found.size() > 1) {
            throw found.get(1).name().error(name + " is given twice");
        }
        tokens.removeAll(found);
        return found.stream().findFirst().map(Token::value);
    }

    public Value required(String name) {
        return field(name).orElseThrow(() -> line.error(line.text().length() + 1, name + "= is missing"));
    }

    public void end() {
        if (!tokens.isEmpty()) {
            Token token = tokens.get(0);
            throw token.name()
                    .error("'" + token.name().text() + (token.value() == null ? "" : "=") + "' has no place here"
                            + (known.isEmpty() ? "" : "; this line takes " + String.join(" ", known)));
        }
    }
}
