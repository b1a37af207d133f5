package io.roce4j.cli;

import io.roce4j.analyzer.upper.UpperLayer;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;

/** Loads upper layers from the jars that the user names. */
final class Plugins {
    private Plugins() {}

    static List<UpperLayer> load(List<Path> jars) {
        List<UpperLayer> layers = new ArrayList<>();
        for (Path jar : jars) {
            layers.addAll(load(jar));
        }
        return layers;
    }

    /** The loader stays open, since a layer loads its classes as it runs. */
    private static List<UpperLayer> load(Path jar) {
        if (!Files.exists(jar)) {
            throw new IllegalArgumentException("--plugin: there is no file " + jar);
        }
        List<UpperLayer> layers;
        try {
            ClassLoader loader = new URLClassLoader(new URL[] {jar.toUri().toURL()}, Plugins.class.getClassLoader());
            layers = ServiceLoader.load(UpperLayer.class, loader).stream()
                    .map(ServiceLoader.Provider::get)
                    .toList();
        } catch (IOException | ServiceConfigurationError | LinkageError e) {
            throw new IllegalArgumentException("--plugin: " + jar + " cannot be loaded: " + e.getMessage(), e);
        }
        if (layers.isEmpty()) {
            throw new IllegalArgumentException("--plugin: " + jar
                    + " is no jar that names a class in META-INF/services/" + UpperLayer.class.getName());
        }
        return layers;
    }
}
