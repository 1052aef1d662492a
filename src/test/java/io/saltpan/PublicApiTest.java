package io.saltpan;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** Compares the public package's signatures with the checked-in ones. See docs/development.md. */
class PublicApiTest {
  private static final Path FILES = Path.of("src/test/resources/io/saltpan/api");
  private static final SortedSet<String> ACTUAL = signatures();

  @Test
  void theApiIsTheOneThatWasAccepted() throws IOException {
    Path actual = Files.write(Path.of("target/public-api.txt"), ACTUAL);

    assertThat(List.copyOf(ACTUAL))
        .as(
            "The API. To accept a deliberate change: cp %s %s",
            actual, FILES.resolve("current.txt"))
        .containsExactlyInAnyOrderElementsOf(read("current.txt"));
  }

  @Test
  void releasedSignaturesRemainExceptForTheListedRemovals() throws IOException {
    List<String> missing = new ArrayList<>(read("released.txt"));
    missing.removeAll(ACTUAL);

    assertThat(missing)
        .as("Released signatures that are gone. Restore them, or list them in removed.txt")
        .containsExactlyInAnyOrderElementsOf(read("removed.txt"));
  }

  @Test
  void noSignatureNamesAnInternalType() {
    assertThat(ACTUAL).isNotEmpty().noneMatch(line -> line.contains("io.saltpan.internal"));
  }

  private static List<String> read(String file) throws IOException {
    return Files.readAllLines(FILES.resolve(file)).stream()
        .filter(line -> !line.isBlank() && !line.startsWith("#"))
        .toList();
  }

  /** One line for each fact that a caller can rely on, so that a compatible change only adds. */
  private static SortedSet<String> signatures() {
    SortedSet<String> lines = new TreeSet<>();
    for (JavaClass found :
        new ClassFileImporter()
            .importUrl(Saltpan.class.getProtectionDomain().getCodeSource().getLocation())) {
      if (found.getPackageName().equals("io.saltpan")
          && isVisible(found.reflect().getModifiers())) {
        // Packages are dropped where a Java file would need no import, to keep the lines short.
        describe(found.reflect())
            .forEach(
                line -> lines.add(line.replaceAll("(io\\.saltpan|java\\.lang)\\.(?=[A-Z])", "")));
      }
    }
    return lines;
  }

  private static List<String> describe(Class<?> type) {
    List<String> facts = new ArrayList<>();
    facts.add(
        Modifier.toString(type.getModifiers())
            + (type.isSealed() ? " sealed" : "")
            + (type.isInterface() ? "" : " class")
            + variables(type.getTypeParameters()));
    if (type.getSuperclass() != null && !type.getSuperclass().equals(Object.class)) {
      facts.add("extends " + type.getGenericSuperclass().getTypeName());
    }
    for (Type parent : type.getGenericInterfaces()) {
      facts.add("implements " + parent.getTypeName());
    }
    for (Field field : type.getDeclaredFields()) {
      if (isVisible(field.getModifiers())) {
        facts.add(field.toGenericString());
      }
    }
    for (Constructor<?> constructor : type.getDeclaredConstructors()) {
      if (isVisible(constructor.getModifiers())) {
        facts.add(constructor.toGenericString());
      }
    }
    // In a final class, it makes no difference to callers whether a method is final.
    boolean isFinal = Modifier.isFinal(type.getModifiers());
    for (Method method : type.getDeclaredMethods()) {
      if (isVisible(method.getModifiers()) && !method.isSynthetic()) {
        String text =
            method
                .toGenericString()
                .replace(" " + type.getName() + ".", " ")
                .replace(" synchronized", "");
        facts.add(isFinal ? text.replace(" final ", " ") : text);
      }
    }
    return facts.stream().map(fact -> type.getName() + ": " + fact).toList();
  }

  private static String variables(TypeVariable<?>[] variables) {
    return Arrays.stream(variables)
        .map(
            v ->
                Arrays.stream(v.getBounds())
                    .map(Type::getTypeName)
                    .collect(joining(" & ", " <" + v.getName() + " extends ", ">")))
        .collect(joining());
  }

  private static boolean isVisible(int modifiers) {
    return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
  }
}
