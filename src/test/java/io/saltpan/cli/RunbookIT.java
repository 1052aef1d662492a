package io.saltpan.cli;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Resizing.bucketsIn;
import static io.saltpan.testing.Resizing.items;
import static io.saltpan.testing.Resizing.range;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.saltpan.BucketedTable;
import io.saltpan.Saltpan;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Resizing.Item;
import io.saltpan.testing.Twin;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Drives the packaged jar through the runbook of docs/command-line.md, beside a service that
 * writes.
 */
class RunbookIT {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final Cli address = Cli.on(SESSION);
  @TempDir private Path folder;

  private Process start(String... args) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-jar",
                "target/saltpan-cli.jar"));
    command.addAll(address.withAddress(args));
    return new ProcessBuilder(command)
        .redirectOutput(folder.resolve("out").toFile())
        .redirectError(folder.resolve("err").toFile())
        .start();
  }

  private Cli.Result end(Process process) throws IOException, InterruptedException {
    try {
      assertThat(process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue();
      return new Cli.Result(
          process.exitValue(),
          Files.readString(folder.resolve("out")),
          Files.readString(folder.resolve("err")));
    } finally {
      process.destroyForcibly();
    }
  }

  private Cli.Result run(String... args) throws IOException, InterruptedException {
    return end(start(args));
  }

  @Test
  void lookResizeInterruptResumeAndVerify() throws IOException, InterruptedException {
    Twin<Item> twin =
        Twin.create(
            Item.class, "shelf text, id int, name text, size int", "shelf", "bucket int", "id ASC");
    String name = twin.salted();
    try (Saltpan service = Instances.quick(SESSION).layoutLease(Duration.ofSeconds(1)).build()) {
      BucketedTable<Item> table = twin.in(service).buckets("bucket", 1).open();
      List<Item> rows = items("hot", 3000);
      table.putAll(rows.subList(0, 2900));
      twin.insert(rows);

      Cli.Result before = run("layout", name);
      assertThat(before.ok()).containsPattern("\\(all others\\) +the start +1 +0");
      assertThat(before.err()).isEmpty();

      Process resize =
          start("resize", name, "8", "--key", "hot", "--rows-per-second", "100", "--yes");
      try {
        await()
            .atMost(PATIENCE)
            .until(() -> table.layout().move().filter(move -> move.rowsCopied() > 0).isPresent());
        // A JVM that was started in the background ignores SIGINT, so this sends SIGTERM, which it
        // treats alike.
        resize.destroy();
      } finally {
        Cli.Result interrupted = end(resize);
        assertThat(interrupted.exitCode()).isGreaterThan(128);
        assertThat(interrupted.err())
            .contains("hot: 1 -> 8", "up to 2,900 rows", "copying", "Go on with: resume " + name);
      }
      table.putAll(rows.subList(2900, 3000));

      JsonNode move = run("layout", name, "--json").json().get("move");
      assertThat(move.get("phase").textValue()).isEqualTo("copying");
      assertThat(move.get("rowsCopied").intValue()).isBetween(1, 2899);

      Process resume = start("resume", name);
      resume.outputWriter(UTF_8).append("y\n").close();
      Cli.Result resumed = end(resume);
      assertThat(resumed.ok()).contains("finished");
      assertThat(resumed.err()).contains("retiring", "100%");

      JsonNode buckets = run("inspect", name, "hot", "--json").json().get("buckets");
      assertThat(buckets.findValues("rows")).hasSize(8).allMatch(count -> count.intValue() > 0);
      assertThat(buckets.findValues("misplaced")).allMatch(count -> count.intValue() == 0);
      assertThat(
              run("query", name, "hot", "--limit", "5000", "--json")
                  .ok()
                  .lines()
                  .map(Cli::parse)
                  .map(
                      row ->
                          new Item(
                              row.get("shelf").textValue(),
                              row.get("id").intValue(),
                              row.get("name").textValue(),
                              row.get("size").intValue())))
          .isEqualTo(twin.select("shelf = 'hot'"));
      assertThat(bucketsIn(name, "shelf = 'hot'")).isEqualTo(range(1, 8));
    }
  }
}
