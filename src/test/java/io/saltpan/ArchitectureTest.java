package io.saltpan;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.CqlSession;
import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaPackage;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

/** Holds src/main to the structure that docs/architecture.md describes. */
class ArchitectureTest {
  private static final String API = "io.saltpan";
  private static final String SPRING = API + ".spring";
  private static final String INTERNAL = API + ".internal.";

  /** Each internal package, and those that it may use besides the public one. */
  private static final String EDGES =
      """
      concurrent:
      metrics:
      schema:
      cql: schema
      merge: cql schema
      mapping: cql schema
      period: cql mapping merge schema
      layout: cql mapping merge period schema
      load: layout
      request: concurrent cql metrics schema
      catalog: concurrent cql layout load period request schema
      index: concurrent cql layout merge period request schema
      table: catalog concurrent cql index layout load mapping merge period request schema
      write: catalog concurrent cql index layout mapping merge period request schema table
      read: catalog concurrent cql index layout mapping merge metrics period request schema table
      cache: concurrent layout merge metrics period read request schema table write
      tally: concurrent cql layout read request schema table
      scan: cql layout request schema
      split: catalog concurrent cql layout merge period read request scan schema table
      job: catalog concurrent index layout metrics period read request scan schema table
      resize: catalog concurrent cql job layout merge period read request scan schema table write
      autoresize: catalog concurrent cql job layout load metrics period request resize schema table write
      ranking: cache catalog concurrent cql job layout mapping merge metrics read request resize scan schema table tally write
      counter: catalog concurrent layout mapping merge period read request schema table write
      score: catalog concurrent counter cql layout merge metrics ranking read request schema table write
      inspect: catalog concurrent cql index layout mapping merge period read request resize schema table
      config: concurrent layout mapping period request schema table write
      facade: autoresize cache catalog concurrent config counter cql inspect job layout load mapping merge metrics period ranking read request resize schema score split table write
      """;

  private static final List<String> WITHOUT_IO =
      List.of("concurrent", "metrics", "cql", "merge", "period", "layout", "load");

  // By folder, so that a package outside io.saltpan is seen too.
  private static final JavaClasses MAIN =
      new ClassFileImporter()
          .importUrl(Saltpan.class.getProtectionDomain().getCodeSource().getLocation());

  private static Map<String, Set<String>> allowed() {
    Map<String, Set<String>> allowed = new LinkedHashMap<>();
    for (String line : EDGES.lines().toList()) {
      String[] sides = line.split(":", -1);
      allowed.put(sides[0], Set.of(sides[1].strip().split(" ", -1)));
    }
    return allowed;
  }

  @Test
  void everyPackageHasItsPlace() {
    assertThat(
            packages()
                .map(JavaPackage::getName)
                .filter(name -> !name.equals(API) && !name.equals(SPRING)))
        .containsExactlyInAnyOrderElementsOf(
            allowed().keySet().stream().map(INTERNAL::concat).toList());
  }

  @Test
  void theAllowedEdgesLeadOnlyToEarlierPackages() {
    Set<String> earlier = new HashSet<>(Set.of(""));
    allowed()
        .forEach(
            (name, uses) -> {
              assertThat(earlier).as("packages before " + name).containsAll(uses);
              earlier.add(name);
            });
  }

  @Test
  void packagesUseOnlyThoseThatTheyMay() {
    Map<String, Set<String>> allowed = allowed();
    Stream<String> violations =
        MAIN.stream()
            .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
            .filter(use -> !isAllowed(use, allowed))
            .map(Dependency::getDescription);

    assertThat(violations).isEmpty();
  }

  private static boolean isAllowed(Dependency use, Map<String, Set<String>> allowed) {
    String from = use.getOriginClass().getPackageName();
    JavaClass target = use.getTargetClass().getBaseComponentType();
    String to = target.getPackageName();
    if (!to.startsWith(INTERNAL) || to.equals(from)) {
      return true;
    }
    // The public package only creates these, and shows none of them.
    return !from.startsWith(INTERNAL)
        ? Set.of("SaltpanBuilder", "PatternLabel", "EpochFormat", "LayoutText")
            .contains(target.getSimpleName())
        : allowed.get(from.substring(INTERNAL.length())).contains(to.substring(INTERNAL.length()));
  }

  @Test
  void packagesWithoutIoNeverTouchASession() {
    noClasses()
        .that()
        .resideInAnyPackage(WITHOUT_IO.stream().map(INTERNAL::concat).toArray(String[]::new))
        .should()
        .dependOnClassesThat()
        .areAssignableTo(CqlSession.class)
        .check(MAIN);
  }

  @Test
  void noSimpleNameHasTwoMeanings() {
    Map<String, List<String>> byName =
        MAIN.stream()
            .filter(
                type -> !type.isAnonymousClass() && !type.getSimpleName().equals("package-info"))
            .collect(
                Collectors.groupingBy(
                    JavaClass::getSimpleName,
                    Collectors.mapping(JavaClass::getName, Collectors.toList())));

    assertThat(byName.values()).allSatisfy(types -> assertThat(types).hasSize(1));
  }

  @Test
  void onlyTheAutoConfigurationUsesSpring() {
    noClasses()
        .that()
        .resideOutsideOfPackage(SPRING)
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.springframework..")
        .check(MAIN);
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
}
