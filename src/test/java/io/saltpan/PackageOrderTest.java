package io.saltpan;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaPackage;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

/** Holds the packages of src/main to their order: each uses only those before it. */
class PackageOrderTest {
  private static final List<String> ORDER =
      List.of(
          "io.saltpan",
          "io.saltpan.internal.schema",
          "io.saltpan.internal.merge",
          "io.saltpan.internal.request",
          "io.saltpan.internal.layout",
          "io.saltpan.internal.write",
          "io.saltpan.internal.read",
          "io.saltpan.internal.scan",
          "io.saltpan.internal.cache",
          "io.saltpan.internal.resize",
          "io.saltpan.internal.ranking",
          "io.saltpan.internal.inspect",
          "io.saltpan.internal.table");

  // By folder, so that a package outside io.saltpan is seen too.
  private static final JavaClasses MAIN = new ClassFileImporter().importPath("target/classes");

  @Test
  void everyPackageHasItsPlace() {
    assertThat(packages().map(JavaPackage::getName)).isSubsetOf(ORDER);
  }

  @Test
  void packagesUseOnlyThoseBeforeThem() {
    Stream<String> violations =
        MAIN.stream()
            .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
            .filter(use -> rank(use.getTargetClass()) > rank(use.getOriginClass()))
            .filter(use -> !isEntryPoint(use))
            .map(Dependency::getDescription);

    assertThat(violations).as("uses of a later package").isEmpty();
  }

  @Test
  void nothingUsesTheDriversInternals() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("com.datastax..internal..", "com.datastax..shaded..")
        .allowEmptyShould(true)
        .check(MAIN);
  }

  /** NullAway skips a package without the annotation. */
  @Test
  void everyPackageIsNullMarked() {
    assertThat(
            packages().filter(p -> !p.isAnnotatedWith(NullMarked.class)).map(JavaPackage::getName))
        .as("packages without @NullMarked in a package-info.java")
        .isEmpty();
  }

  private static Stream<JavaPackage> packages() {
    return MAIN.stream().map(JavaClass::getPackage).distinct();
  }

  /** Packages of libraries rank before all of ours. */
  private static int rank(JavaClass type) {
    return ORDER.indexOf(type.getBaseComponentType().getPackageName());
  }

  /** The one exception: Saltpan, with the classes nested in it, creates the implementation. */
  private static boolean isEntryPoint(Dependency use) {
    return use.getTargetClass().getSimpleName().equals("PatternLabel")
        || (use.getOriginClass().getName().matches("io\\.saltpan\\.Saltpan(\\$.+)?")
            && use.getTargetClass().getPackageName().equals("io.saltpan.internal.table"));
  }
}
