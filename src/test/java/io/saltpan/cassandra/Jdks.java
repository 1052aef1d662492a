package io.saltpan.cassandra;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds a JDK that Cassandra runs on. The one that runs the build may be too new. */
final class Jdks {
  private static final List<Integer> SUPPORTED = List.of(17, 11);
  private static final Pattern FEATURE_VERSION = Pattern.compile("(?m)^JAVA_VERSION=\"(\\d+)");

  private Jdks() {}

  static Path javaForServer() {
    String chosen = System.getProperty("saltpan.jdk", "");
    return launcher(chosen.isBlank() ? choose(installed()) : Path.of(chosen));
  }

  static Path currentJava() {
    return launcher(currentHome());
  }

  /** The first of the homes that has the most preferred version. */
  static Path choose(List<Path> homes) {
    return SUPPORTED.stream()
        .flatMap(wanted -> homes.stream().filter(h -> version(h).equals(Optional.of(wanted))))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalStateException(
                    "Cassandra needs JDK 17 or 11, and none of these is one: "
                        + homes
                        + ". Install JDK 17 (apt install openjdk-17-jre-headless, or brew install"
                        + " openjdk@17), name one with -Dsaltpan.jdk=/its/home, or use a running"
                        + " cluster with -Dsaltpan.cassandra=host:port."));
  }

  /** This JVM's home, then those in variables such as JAVA_HOME_17_X64, then the usual places. */
  private static List<Path> installed() {
    Stream<Path> named =
        System.getenv().entrySet().stream()
            .filter(variable -> variable.getKey().matches("JAVA\\w*_HOME\\w*"))
            .map(variable -> Path.of(variable.getValue()));
    Path user = Path.of(System.getProperty("user.home"));
    Stream<Path> found =
        Stream.of(
                currentHome().resolve(".."),
                Path.of("/usr/lib/jvm"),
                Path.of("/usr/java"),
                Path.of("/Library/Java/JavaVirtualMachines"),
                Path.of("/opt/homebrew/opt"),
                Path.of("/usr/local/opt"),
                user.resolve("Library/Java/JavaVirtualMachines"),
                user.resolve(".sdkman/candidates/java"),
                user.resolve(".asdf/installs/java"),
                user.resolve(".jdks"))
            .flatMap(Jdks::homesIn);
    return Stream.concat(Stream.of(currentHome()), Stream.concat(named, found)).distinct().toList();
  }

  static Stream<Path> homesIn(Path folder) {
    return Stream.ofNullable(folder.normalize().toFile().listFiles())
        .flatMap(Arrays::stream)
        .map(File::toPath)
        .sorted()
        // Plain, in a macOS bundle, or in Homebrew's bundle.
        .flatMap(
            dir ->
                Stream.of("", "Contents/Home", "libexec/openjdk.jdk/Contents/Home")
                    .map(dir::resolve))
        .filter(home -> version(home).isPresent());
  }

  /** Empty unless the folder holds a JDK. */
  private static Optional<Integer> version(Path home) {
    try {
      Matcher version = FEATURE_VERSION.matcher(Files.readString(home.resolve("release")));
      return version.find() && Files.isExecutable(launcher(home))
          ? Optional.of(Integer.valueOf(version.group(1)))
          : Optional.empty();
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  private static Path currentHome() {
    return Path.of(System.getProperty("java.home"));
  }

  private static Path launcher(Path home) {
    return home.resolve("bin").resolve(File.separatorChar == '\\' ? "java.exe" : "java");
  }
}
