package io.roce4j.cli;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import picocli.CommandLine.TypeConversionException;

/** Reads arguments. To the JDK an empty one, as from an unset shell variable, is this host or this directory. */
final class Converters {
    private Converters() {}

    static InetAddress address(String text) {
        try {
            return InetAddress.getByName(notEmpty(text, "the address"));
        } catch (UnknownHostException e) {
            throw new TypeConversionException("'" + text + "' is neither an IP address nor a known host");
        }
    }

    static Path path(String text) {
        try {
            return Path.of(notEmpty(text, "the file name"));
        } catch (InvalidPathException e) {
            throw new TypeConversionException(
                    "'" + text + "' is no file name in this locale; try again with LC_ALL=C.UTF-8");
        }
    }

    private static String notEmpty(String text, String what) {
        if (text.isEmpty()) {
            throw new TypeConversionException(what + " is empty");
        }
        return text;
    }
}
