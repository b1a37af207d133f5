package io.roce4j.probe.internal;

/** Keeps text from agents and from users' cases from steering a terminal or breaking XML. */
public final class Printable {
    private Printable() {}

    public static String of(String text) {
        return text.replaceAll("\\p{Cc}", "?");
    }
}
