package io.roce4j.cli;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import java.util.List;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    /** What the transport shares with roce run. */
    private static final String[] HOST = {
        "io.roce4j.transport.internal.host", "io.roce4j.transport.internal.cm", "io.roce4j.transport.internal.os"
    };

    static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("/internal/embedded/"))
            .importPackages("io.roce4j");

    @Test
    void analyzerAndTransportShareOnlyTheCodec() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .layer("codec")
                .definedBy("io.roce4j.codec..")
                .layer("analyzer")
                .definedBy("io.roce4j.analyzer..")
                .layer("transport")
                .definedBy("io.roce4j.transport..")
                .layer("tools")
                .definedBy("io.roce4j.tools..")
                .layer("probe")
                .definedBy("io.roce4j.probe..")
                .layer("run")
                .definedBy("io.roce4j.run..")
                .layer("cli")
                .definedBy("io.roce4j.cli..")
                .whereLayer("codec")
                .mayNotAccessAnyLayer()
                .whereLayer("analyzer")
                .mayOnlyAccessLayers("codec")
                .whereLayer("transport")
                .mayOnlyAccessLayers("codec")
                .whereLayer("tools")
                .mayOnlyAccessLayers("codec", "transport")
                .whereLayer("run")
                .mayOnlyAccessLayers("codec", "analyzer", "transport")
                .whereLayer("probe")
                .mayOnlyAccessLayers("codec", "transport", "tools")
                .check(CLASSES);
    }

    @Test
    void theAnalyzersStagesFormNoCycle() {
        slices().matching("io.roce4j.analyzer.internal.(*)..")
                .should()
                .beFreeOfCycles()
                .check(CLASSES);
    }

    @Test
    void theClassesThatDecodeAndTrackFormNoCycle() {
        for (String stage : List.of("decode", "pairing", "sequence")) {
            slices().assignedFrom(new ClassesOf("io.roce4j.analyzer.internal." + stage))
                    .should()
                    .beFreeOfCycles()
                    .check(CLASSES);
        }
    }

    /** Each class of a package, with those nested in it, is a slice. */
    private record ClassesOf(String packageName) implements SliceAssignment {
        @Override
        public SliceIdentifier getIdentifierOf(JavaClass type) {
            return type.getPackageName().equals(packageName)
                    ? SliceIdentifier.of(type.getName().replaceFirst("\\$.*", ""))
                    : SliceIdentifier.ignore();
        }

        @Override
        public String getDescription() {
            return "the classes of " + packageName;
        }
    }

    @Test
    void noModuleReachesIntoTheInternalsOfAnother() {
        for (String module : List.of("codec", "analyzer", "transport", "tools", "probe", "run")) {
            noClasses()
                    .that()
                    .resideOutsideOfPackage("io.roce4j." + module + "..")
                    .should()
                    .dependOnClassesThat(resideInAPackage("io.roce4j." + module + "..internal..")
                            .and(resideOutsideOfPackages(HOST)))
                    .check(CLASSES);
        }
    }

    @Test
    void onlyRunHostsADevice() {
        noClasses()
                .that()
                .resideOutsideOfPackages("io.roce4j.transport..", "io.roce4j.run..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(HOST)
                .check(CLASSES);
    }

    @Test
    void codecAndProtocolCodeHaveNoSocketThreadOrClock() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "io.roce4j.codec..",
                        "io.roce4j.transport.internal.cm..",
                        "io.roce4j.transport.internal.requester..",
                        "io.roce4j.transport.internal.responder..")
                .should()
                .dependOnClassesThat()
                .haveNameMatching(
                        "java\\.lang\\.Thread|java\\.net\\.\\w*Socket|java\\.nio\\.channels\\.(Datagram|Socket)Channel|io\\.netty\\.channel\\..*")
                .orShould()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .check(CLASSES);
    }

    @Test
    void everyPackageIsCheckedForNullness() {
        assertThat(CLASSES.stream()
                        .filter(type -> !type.getPackage().isAnnotatedWith(NullMarked.class))
                        .map(type -> type.getPackageName())
                        .distinct())
                .isEmpty();
    }
}
