package io.saltpan.cassandra;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class LocalClusterTest {
  @Test
  @Tag("soak")
  void aFrozenNodeDoesNotSurviveKillOfItsOwner() throws IOException {
    Process owner =
        new ProcessBuilder(
                Jdks.currentJava().toString(),
                "-Dsaltpan.jdk=" + System.getProperty("saltpan.jdk", ""),
                "-cp",
                System.getProperty("java.class.path"),
                Owner.class.getName())
            .redirectError(Redirect.INHERIT)
            .start();
    try {
      Path folder = Path.of(owner.inputReader(UTF_8).readLine());
      List<ProcessHandle> wardenAndServer = owner.descendants().toList();
      assertThat(wardenAndServer).hasSize(2);
      assertThat(folder).isNotEmptyDirectory();

      // Through the handle, as Process would also close the pipes.
      owner.toHandle().destroyForcibly();

      await()
          .atMost(Duration.ofSeconds(30))
          .untilAsserted(
              () -> {
                assertThat(wardenAndServer).noneMatch(LocalClusterTest::isRunning);
                assertThat(folder).doesNotExist();
              });
    } finally {
      owner.destroyForcibly();
    }
  }

  @Test
  void aFailedStartQuotesTheLog() {
    assertThatIllegalStateException()
        .isThrownBy(() -> LocalCluster.start(Map.of("no_such_setting", "1"), 1))
        .withMessageContainingAll("did not start", "no_such_setting");
  }

  /** An orphan that nobody reaps, as in some containers, counts as alive but has no command. */
  private static boolean isRunning(ProcessHandle process) {
    return process.isAlive() && process.info().command().isPresent();
  }

  static final class Owner {
    private Owner() {}

    public static void main(String[] args) throws IOException {
      try (LocalCluster cluster = LocalCluster.startDisposable(Map.of(), 1)) {
        cluster.node(0).freeze();
        System.out.println(cluster.node(0).folder());
        System.in.readAllBytes();
      }
    }
  }
}
