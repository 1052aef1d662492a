package io.saltpan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import com.tngtech.archunit.core.domain.AccessTarget;
import com.tngtech.archunit.core.domain.AccessTarget.CodeUnitAccessTarget;
import com.tngtech.archunit.core.domain.AccessTarget.FieldAccessTarget;
import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Checks that all of src/main links against the libraries on the class path. The JVM looks for a
 * method only when it is first called, so an example that runs proves little about the rest.
 *
 * <p>This matters in src/test/boot, which runs it on other versions than the compiler saw, and
 * without the project's optional and test dependencies.
 */
class LinkageTest {
  private static final JavaClasses MAIN =
      new ClassFileImporter()
          .importUrl(Saltpan.class.getProtectionDomain().getCodeSource().getLocation());

  @Test
  void everyLibraryClassThatIsUsedExists() {
    Stream<String> missing =
        MAIN.stream()
            .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
            .map(Dependency::getTargetClass)
            .filter(LinkageTest::isFromLibrary)
            .map(JavaClass::getName)
            .distinct()
            .filter(
                name -> Saltpan.class.getResource("/" + name.replace('.', '/') + ".class") == null);

    assertThat(missing).isEmpty();
  }

  @Test
  void everyLibraryMemberThatIsUsedExists() {
    List<JavaAccess<?>> uses =
        MAIN.stream()
            .flatMap(type -> type.getAccessesFromSelf().stream())
            .filter(use -> isFromLibrary(use.getTargetOwner()))
            .toList();

    assertThat(uses).isNotEmpty();
    assertThat(
            uses.stream().filter(use -> !exists(use.getTarget())).map(JavaAccess::getDescription))
        .isEmpty();
  }

  /** Another version of a library's interface may have more methods to implement. */
  @Test
  void everyConcreteClassImplementsAllItsMethods() {
    assertThat(
            MAIN.stream()
                .map(JavaClass::reflect)
                .filter(type -> !Modifier.isAbstract(type.getModifiers()))
                .flatMap(type -> Stream.of(type.getMethods()))
                .filter(method -> Modifier.isAbstract(method.getModifiers())))
        .isEmpty();
  }

  /** Mocks and proxies list a type's methods, which loads every class in their signatures. */
  @Test
  void thePublicTypesCanBeReflectedOn() {
    for (JavaClass type : MAIN.getPackage("io.saltpan").getClasses()) {
      assertThatNoException().as(type.getName()).isThrownBy(() -> type.reflect().getMethods());
    }
  }

  private static boolean isFromLibrary(JavaClass type) {
    return !type.isArray()
        && !type.isPrimitive()
        && !type.getName().startsWith("java.")
        && !MAIN.contain(type.getName());
  }

  /** The JVM matches a member by its name and all of its types, the returned one included. */
  private static boolean exists(AccessTarget target) {
    if (target instanceof FieldAccessTarget field) {
      return field
          .resolveMember()
          .filter(f -> f.getRawType().equals(field.getRawType()))
          .isPresent();
    }
    CodeUnitAccessTarget call = (CodeUnitAccessTarget) target;
    JavaClass owner = call.getOwner();
    Stream<JavaCodeUnit> candidates =
        Stream.concat(owner.getConstructors().stream(), owner.getAllMethods().stream());
    return candidates.anyMatch(
        candidate ->
            candidate.getName().equals(call.getName())
                && candidate.getRawParameterTypes().equals(call.getRawParameterTypes())
                && candidate.getRawReturnType().equals(call.getRawReturnType()));
  }
}
