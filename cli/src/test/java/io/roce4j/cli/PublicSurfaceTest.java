package io.roce4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.dissect.Fields;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds the released API, flags, rule ids, packet fields and JSON fields. -Droce4j.record adds what is new to the record. */
class PublicSurfaceTest {
    private static final Path RECORD = Path.of(System.getProperty("roce4j.root"), "config/public-surface.txt");

    private final Set<String> surface = new TreeSet<>();

    @Test
    void nothingReleasedIsGoneAndNothingNewIsUnrecorded(@TempDir Path directory) throws IOException {
        ArchitectureTest.CLASSES.stream()
                .map(JavaClass::reflect)
                .filter(PublicSurfaceTest::isApi)
                .forEach(this::addType);
        Main.commandLine()
                .getSubcommands()
                .forEach((name, command) -> command.getCommandSpec()
                        .options()
                        .forEach(option -> Stream.of(option.names())
                                .forEach(flag -> surface.add("flag " + name + " " + flag
                                        + (option.arity().max() > 0 ? " VALUE" : "")))));
        Stream.of(Rule.values())
                .forEach(rule ->
                        surface.add("rule " + rule.id() + " " + rule.severity().id()));
        Stream.of(Cause.values()).forEach(cause -> surface.add("cause " + cause.id()));
        addJson("json analyze ", Report.class);
        surface.addAll(PrintedJson.paths(directory));
        Fields.catalogue().forEach(line -> surface.add("field " + line.replaceFirst("\t(\\w+)\t.*", " $1")));
        surface.add("exit " + List.of(ExitStatus.DONE, ExitStatus.FAULT_FOUND, ExitStatus.COULD_NOT_RUN));

        List<String> recorded = Files.readAllLines(RECORD);
        assertThat(recorded.stream().filter(line -> !surface.contains(line)))
                .as("released, and now gone")
                .isEmpty();
        if (Boolean.getBoolean("roce4j.record")) {
            Files.write(RECORD, surface);
        }
        Set<String> known = Set.copyOf(Files.readAllLines(RECORD));
        assertThat(surface.stream().filter(line -> !known.contains(line)))
                .as("new: make it internal, or run this test with -Droce4j.record")
                .isEmpty();
        assertThat(surface.stream().filter(line -> line.contains(".internal.")))
                .as("internal types in the API")
                .isEmpty();
    }

    private static boolean isApi(Class<?> type) {
        return type.getName().matches("io\\.roce4j\\.(codec|analyzer|transport|probe)\\..*")
                && !type.getName().contains(".internal.")
                && Modifier.isPublic(type.getModifiers())
                && (type.getEnclosingClass() == null || isApi(type.getEnclosingClass()));
    }

    private void addType(Class<?> type) {
        surface.add("api " + shorten(type.getName()));
        Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
                .filter(parent ->
                        !List.of(Object.class, Record.class, Enum.class).contains(parent))
                .forEach(parent -> surface.add("api " + shorten(type.getName()) + " is " + shorten(parent.getName())));
        for (Field field : type.getDeclaredFields()) {
            add(field, field.getName() + ": " + field.getGenericType().getTypeName());
        }
        for (Method method : type.getDeclaredMethods()) {
            if (!Set.of("equals", "hashCode", "toString", "values", "valueOf").contains(method.getName())) {
                add(
                        method,
                        method.getName() + names(method.getGenericParameterTypes()) + ": "
                                + method.getGenericReturnType().getTypeName()
                                + (method.getExceptionTypes().length == 0
                                        ? ""
                                        : " throws " + names(method.getExceptionTypes())));
            }
        }
        // A report's records may gain components, so their constructors are not API.
        if (!(type.isRecord() && type.getPackage() == Report.class.getPackage())) {
            for (Constructor<?> constructor : type.getDeclaredConstructors()) {
                add(constructor, "new" + names(constructor.getGenericParameterTypes()));
            }
        }
    }

    private void add(Member member, String signature) {
        if ((member.getModifiers() & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0 && !member.isSynthetic()) {
            String kind = Modifier.isStatic(member.getModifiers()) ? " static " : " ";
            surface.add(shorten("api " + member.getDeclaringClass().getName() + kind + signature));
        }
    }

    private void addJson(String path, Type type) {
        if (type instanceof ParameterizedType list && list.getRawType() == List.class) {
            addJson(path + "[]", list.getActualTypeArguments()[0]);
        } else if (type instanceof Class<?> record && record.isRecord()) {
            for (RecordComponent component : record.getRecordComponents()) {
                addJson(path + "." + component.getName(), component.getGenericType());
            }
        } else {
            surface.add(path);
        }
    }

    private static String names(Type[] types) {
        return "(" + String.join(", ", Stream.of(types).map(Type::getTypeName).toList()) + ")";
    }

    private static String shorten(String names) {
        return names.replace("io.roce4j.", "").replace("java.lang.", "").replace("java.util.", "");
    }
}
