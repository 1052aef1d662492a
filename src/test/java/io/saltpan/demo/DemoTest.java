package io.saltpan.demo;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.cassandra.Cassandra;
import io.saltpan.cassandra.Tethered;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the demo in a JVM of its own, to see how that exits. */
class DemoTest {
  @TempDir Path folder;

  private record Run(int status, String output) {}

  /** The first example, on a table that loses one of its periods. */
  public static final class Sabotaged {
    public static void main(String[] args) {
      Demo.runAndExit(
          stage -> {
            UserLogs example = new UserLogs(stage);
            example.write();
            var written =
                stage.session.execute(
                    "SELECT day_bucket FROM user_logs WHERE user_id = ? ALLOW FILTERING",
                    example.user);
            stage.session.execute(
                "DELETE FROM user_logs WHERE user_id = ? AND day_bucket = ?",
                example.user,
                written.one().getString(0));
            example.read();
          });
    }
  }

  @Test
  void everyExampleEqualsItsTwin() throws Exception {
    Run run = run(Demo.class);

    assertThat(run.status()).as(run.output()).isZero();
    assertThat(run.output())
        .containsPattern("(\\d+) of \\1 results equal")
        .doesNotContain("MISMATCH", "(0 rows)")
        .doesNotContainPattern("\\r(?!\\n)");
  }

  @Test
  void aMismatchExitsWithOne() throws Exception {
    Run run = run(Sabotaged.class);

    assertThat(run.output()).contains("[MISMATCH] The whole history", "0 of 1 results equal");
    assertThat(run.status()).isEqualTo(1);
  }

  private Run run(Class<?> main) throws Exception {
    Path output = folder.resolve("output.txt");
    Process demo =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                "-Dsaltpan.cassandra=" + Cassandra.shared().contactPoints(),
                "-Dsaltpan.datacenter=" + System.getProperty("saltpan.datacenter", ""),
                Tethered.class.getName(),
                main.getName())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      assertThat(demo.waitFor(5, MINUTES)).as("the demo ends").isTrue();
      return new Run(demo.exitValue(), Files.readString(output));
    } finally {
      demo.destroy();
    }
  }
}
