package io.saltpan.cassandra;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JdksTest {
  @TempDir Path folder;

  @Test
  void prefersTheFirstJdk17() throws IOException {
    Path wanted = jdk("c", "17.0.9");
    List<Path> homes = List.of(jdk("a", "25"), jdk("b", "11.0.2"), wanted, jdk("d", "17"));

    assertThat(Jdks.choose(homes)).isEqualTo(wanted);
  }

  @Test
  void passesOverAHalfRemovedJdk() throws IOException {
    Path broken = jdk("a", "17");
    Files.delete(broken.resolve("bin/java"));
    Path older = jdk("b", "11.0.2");

    assertThat(Jdks.choose(List.of(broken, older))).isEqualTo(older);
  }

  @Test
  void looksInsideMacBundles() throws IOException {
    Path home = jdk("temurin-17.jdk/Contents/Home", "17.0.9");

    assertThat(Jdks.homesIn(folder)).containsExactly(home);
  }

  @Test
  void saysWhatToInstall() throws IOException {
    List<Path> homes = List.of(jdk("new", "25.0.4"), jdk("old", "1.8.0_402"));

    assertThatIllegalStateException()
        .isThrownBy(() -> Jdks.choose(homes))
        .withMessageContainingAll("Install JDK 17", "-Dsaltpan.jdk", homes.get(0).toString());
  }

  private Path jdk(String name, String version) throws IOException {
    Path home = folder.resolve(name);
    Path java = Files.createFile(Files.createDirectories(home.resolve("bin")).resolve("java"));
    assertThat(java.toFile().setExecutable(true)).isTrue();
    Files.writeString(
        home.resolve("release"), "IMPLEMENTOR=\"X\"\nJAVA_VERSION=\"" + version + '"');
    return home;
  }
}
