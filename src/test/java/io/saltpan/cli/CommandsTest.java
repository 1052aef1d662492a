package io.saltpan.cli;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.bucketsIn;
import static io.saltpan.testing.Resizing.crashWhen;
import static io.saltpan.testing.Resizing.definitionOf;
import static io.saltpan.testing.Resizing.items;
import static io.saltpan.testing.Resizing.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.datastax.oss.driver.api.core.data.CqlDuration;
import com.datastax.oss.driver.api.core.data.TupleValue;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.UserDefinedType;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import io.saltpan.BucketedTable;
import io.saltpan.Periods;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.Cassandra;
import io.saltpan.internal.cql.ValueText;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Resizing.Crash;
import io.saltpan.testing.Resizing.Item;
import io.saltpan.testing.Twin;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import picocli.CommandLine;

/** Each command, on tables that a service has opened. */
class CommandsTest {
  record Event(String level, int shard, Instant at, int id, String text, Set<String> tags) {}

  @AutoClose private final Saltpan pan = Instances.quick(SESSION).build();
  private final Cli cli = Cli.on(SESSION);

  @Test
  void aPageIsPrintedSafelyAndLeadsToTheNext() {
    String name =
        Twin.table(
            "level text, shard int, day text, bucket int, at timestamp, id int, text text, tags set<text>",
            "level, shard, day, bucket",
            "at DESC, id DESC");
    Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    String hostile = "red " + (char) 27 + "[31m\nnext " + (char) 0x202e + "line \\ é";
    pan.table(name, Event.class)
        .buckets("bucket", 4)
        .timeBuckets("day", "at", Duration.ofDays(1))
        .open()
        .putAll(
            IntStream.range(0, 5)
                .mapToObj(
                    i ->
                        new Event(
                            "@all",
                            -7,
                            now.minusSeconds(i),
                            i,
                            i == 0 ? hostile : null,
                            Set.of("a")))
                .toList());

    Cli.Result first = cli.run("query", name, "@all", "-7", "--last", "1h", "--limit", "2");
    String cursor = first.err().strip().replaceAll(".* ", "");
    Cli.Result rest =
        cli.run(
            "query", name, "@all", "-7", "--gte", "at=" + now.minusSeconds(3), "--json", cursor);

    assertThat(first.ok().lines().map(line -> line.replaceAll("  +", " | ")))
        .containsExactly(
            "level | shard | at | id | tags | text",
            "@all | -7 | " + now + " | 0 | {'a'} | red \\u001b[31m\\nnext \\u202eline \\\\ é",
            "@all | -7 | " + now.minusSeconds(1) + " | 1 | {'a'} | null");
    assertThat(rest.ok().lines().map(Cli::parse).map(row -> row.get("id").intValue()))
        .containsExactly(2, 3);
    String json = cli.run("query", name, "@all", "-7", "--eq", "at=" + now, "--json").ok();
    assertThat(json.strip()).matches("[ -~]+");
    assertThat(Cli.parse(json).get("text").textValue()).isEqualTo(hostile);
    cli.run("query", name, "@all", "seven").failed(2, "'seven' is not a valid int", "shard");
    cli.run("query", name, "@all").failed(2, "the key is (level, shard)");
    cli.run("query", name, "@all", "-7")
        .failed(2, "--gte at=… or --last", "Only a service's code can call earliest(…)");
    cli.run("query", name, "@all", "-7", "--last", "1h", "--consistency", "three")
        .failed(1, "Not enough replicas");
    assertThat(cli.run("inspect", name, "@all", "-7", "--last", "1h").ok()).contains("5 rows");
    assertThat(cli.run("resize", name, "2", "--key", "@all", "-7", "--all-periods").err())
        .contains("4 -> 2", "up to 5 rows");
    assertThat(
            cli.run("resize", name, "2", "--all-keys", "--from", "" + now.plus(Duration.ofDays(1)))
                .err())
        .contains("up to 0 rows");
  }

  @Test
  void mistakesGiveOneLineAndChangeNothing() throws IOException {
    String unopened = Db.table(ITEMS);
    int closedPort;
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      closedPort = socket.getLocalPort();
    }

    cli.runAsGiven("tables", "--host", "127.0.0.1", "--port", "" + closedPort)
        .failed(3, "cannot connect to 127.0.0.1:" + closedPort);
    cli.run("layout", Db.KEYSPACE + ".missing").failed(2, "no such table");
    cli.run("layout", "missing").failed(2, "keyspace.table");
    cli.run("inspect", unopened, "a").failed(2, "no stored definition");
    cli.run("resize", unopened, "many").failed(2, "'many' is not an int", "--help");
    cli.run("tables", "--driver-config", "target/missing.conf").failed(2, "missing.conf");

    assertThat(cli.run("tables", Db.KEYSPACE, "--json").json().findValuesAsText("table"))
        .doesNotContain(unopened);
  }

  @Test
  void aDefinitionThatCannotBeReadHidesNoOtherTable() {
    String whole = Db.table(ITEMS);
    String later = Db.table(ITEMS);
    String damaged = Db.table(ITEMS);
    try (Saltpan service = Instances.quick(SESSION).build()) {
      List.of(whole, later, damaged)
          .forEach(name -> service.table(name, Item.class).buckets("bucket", 1).open());
    }
    String update =
        "UPDATE " + Db.KEYSPACE + ".saltpan_layouts SET %s WHERE table_name = ? IF EXISTS";
    SESSION.execute(update.formatted("format = 3"), later.split("\\.", -1)[1]);
    SESSION.execute(update.formatted("bucketing = {'a': 'b'}"), damaged.split("\\.", -1)[1]);

    Cli.Result listed = cli.run("tables", Db.KEYSPACE, "--json");

    assertThat(listed.json().findValuesAsText("table"))
        .contains(whole)
        .doesNotContain(later, damaged);
    assertThat(listed.err())
        .contains(later + ": its layout is stored in format 3", damaged + ": its row of");
  }

  @Test
  void aDriverFileLeadsToItsOwnNodesAndNoPasswordIsQuoted(@TempDir Path folder) throws IOException {
    String host = cli.node().getAddress().getHostAddress();
    String port = "" + cli.node().getPort();
    Path file = folder.resolve("driver.conf");
    String[] tables = {"tables", "system", "--driver-config", file.toString(), "--port", port};

    Files.writeString(file, "datastax-java-driver.basic.contact-points = \"" + host + "\"");
    cli.runAsGiven(tables).ok();
    // This name is refused without a lookup.
    Files.writeString(file, "datastax-java-driver.basic.contact-points = [\"[::zz]:1\"]");
    cli.runAsGiven(tables).failed(3, "cannot find the host [::zz]");
    Files.writeString(file, "datastax-java-driver.advanced.auth-provider.password = $ecret@x");
    Cli.Result unquoted = cli.runAsGiven(tables);
    Cli.Result typed = cli.run("tables", "-p", "$ecret@x");

    unquoted.failed(2, "driver.conf: 1", "double quotes");
    typed.failed(2, "no option takes a password");
    assertThat(unquoted.err() + typed.err()).doesNotContain("ecret", "$");
    cli.run("tables", "--datacenter", "moon").failed(3, "no data centre moon");
    cli.run("query", "a.b", "caf" + (char) 0xfffd).failed(2, "locale");
  }

  @Test
  void aDriverFileThatCannotGiveTlsOrALoginIsRefusedWithItsCause(@TempDir Path folder)
      throws Exception {
    Path store = folder.resolve("trust.p12");
    Path file = folder.resolve("driver.conf");
    String[] tables = {"tables", "system", "--driver-config", file.toString()};
    String tls =
        "datastax-java-driver.advanced.ssl-engine-factory { truststore-path = \"\"\"%s\"\"\", %s }";
    String whole = "class = DefaultSslEngineFactory, truststore-password = ";

    Files.writeString(file, tls.formatted(store, ""));
    cli.run(tables).failed(2, "Add class = DefaultSslEngineFactory");
    Files.writeString(file, "datastax-java-driver.advanced.auth-provider.username = ann");
    cli.run(tables).failed(2, "Add class = PlainTextAuthProvider");
    Files.writeString(file, tls.formatted(store, whole + "wrong"));
    cli.run(tables).failed(2, "there is no file " + store);

    KeyStore empty = KeyStore.getInstance("PKCS12");
    empty.load(null, null);
    try (OutputStream out = Files.newOutputStream(store)) {
      empty.store(out, "right".toCharArray());
    }
    cli.run(tables).failed(2, "password of a trust store");
    Files.writeString(file, tls.formatted(store, whole + "right"));
    cli.run(tables).failed(3, "the TLS settings in " + file);
    Files.writeString(file, tls.formatted(store, whole + "${NO_SUCH_VARIABLE}"));
    cli.run(tables).failed(2, "environment variable");
    Files.writeString(file, tls.formatted(store, whole + "right, keystore-path = own.p12"));
    cli.run(tables).failed(2, "Add its keystore-password");
    Files.writeString(store, "-----BEGIN CERTIFICATE-----\nMIIC\n-----END CERTIFICATE-----\n");
    Files.writeString(file, tls.formatted(store, whole + "right"));
    cli.run(tables).failed(2, "PEM");
  }

  @Test
  void tlsSettingsThatTheDriverWouldIgnoreAreRefused(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("driver.conf");
    String[] tables = {"tables", "system", "--driver-config", file.toString()};
    String others = "datastax-java-driver.basic.request.timeout = 20s\nserver.ssl.enabled = true\n";

    for (String misplaced :
        List.of(
            "datastax-java-driver.ssl-engine-factory.class",
            "datastax-java-driver.advanced.ssl_engine_factory.class",
            "datastax-java-driver.advanced.truststore-path",
            "datastax-java-driver.profiles.slow.advanced.ssl-engine-factory.class",
            "advanced.ssl-engine-factory.class")) {
      Files.writeString(file, others + misplaced + " = x");
      cli.run(tables).failed(2, "would ignore " + misplaced, "without TLS");
    }
    Files.writeString(file, others);
    cli.run(tables).ok();
  }

  @Test
  void aCopyOfTheDriversDefaultsIsAcceptedThoughItsSectionsForTlsAndLoginAreEmpty(
      @TempDir Path folder) throws IOException {
    Config defaults =
        ConfigFactory.parseResources("reference.conf").withOnlyPath("datastax-java-driver");
    assertThat(defaults.getObject(TlsSettings.SECTION)).isEmpty();
    Path file = Files.writeString(folder.resolve("driver.conf"), defaults.root().render());

    cli.run("tables", "system", "--datacenter=datacenter1", "--driver-config=" + file).ok();
  }

  @Test
  void valuesInsideOthersArePrintedAsInCql() {
    TupleValue tuple =
        DataTypes.tupleOf(
                DataTypes.TIMESTAMP,
                DataTypes.listOf(DataTypes.INT),
                DataTypes.DURATION,
                DataTypes.TEXT)
            .newValue(Instant.EPOCH, null, CqlDuration.newInstance(0, 0, 0), "it's" + (char) 127);

    assertThat(ValueText.of(tuple)).isEqualTo("('1970-01-01T00:00:00Z', null, 0s, 'it''s\\u007f')");
    assertThat(Json.of(tuple)).isEqualTo("[\"1970-01-01T00:00:00Z\",null,\"0s\",\"it's\\u007f\"]");
  }

  @Test
  void theAdviceToGoOnRepeatsTheOptions() {
    ResumeCommand resume =
        CommandLine.populateCommand(
            new ResumeCommand(),
            "a.\"B\"",
            "--time-column=at",
            "--rows-per-second=5",
            "--assume-no-ttls");

    assertThat(resume.copy.howToGoOn(resume))
        .contains("resume 'a.\"B\"' --time-column at --rows-per-second 5 --assume-no-ttls,");
  }

  @Test
  @Execution(CONCURRENT)
  void aCounterIsShownAsItsCount() {
    String type = Db.KEYSPACE + ".cli_page";
    String name = Db.KEYSPACE + ".cli_views";
    SESSION.execute("CREATE TYPE " + type + " (\"Path\" text)");
    UserDefinedType page =
        SESSION
            .refreshSchema()
            .getKeyspace(Db.KEYSPACE)
            .orElseThrow()
            .getUserDefinedType("cli_page")
            .orElseThrow();
    pan.counters(name).key("page", page).open().add(42, page.newValue("\"home\""));

    assertThat(
            cli.run("query", name, "{\"Path\": '\"home\"'}", "--json")
                .json()
                .get("count")
                .intValue())
        .isEqualTo(42);
    cli.run("resize", name, "4", "--all-keys").failed(2, "no bucket column");
  }

  @Test
  @Execution(CONCURRENT)
  void periodsThatAreGivenMustFitTheRows() {
    record Dated(String level, Instant at, int id) {}
    String name =
        Twin.table("level text, day text, at timestamp, id int", "level, day", "at DESC, id DESC");
    // Its label differs from the default only where a month or a day has one digit.
    pan.table(name, Dated.class)
        .timeBuckets(
            "day",
            "at",
            Periods.every(Duration.ofDays(1))
                .labelled(DateTimeFormatter.ofPattern("yyyy-M-d", Locale.ROOT)::format))
        .open()
        .put(new Dated("ERROR", Instant.parse("2025-03-01T09:00:00Z"), 7));

    cli.run("upgrade", name, "--time-column", "at", "--yes").failed(2, "not in the periods");
    assertThat(
            cli.run(
                    "query",
                    name,
                    "ERROR",
                    "--eq=at=2025-03-01T09:00:00Z",
                    "--json",
                    "--time-column=at",
                    "--period-format=yyyy-M-d")
                .json()
                .get("id")
                .intValue())
        .isEqualTo(7);
  }

  @Test
  void everyCommandHasHelpWithAnExample() {
    String help = cli.runAsGiven("--help").ok();

    for (String command :
        List.of(
            "tables",
            "layout",
            "locate",
            "inspect",
            "hot-keys",
            "query",
            "cql",
            "resize",
            "resume",
            "cancel",
            "rebuild",
            "upgrade",
            "auto-resize")) {
      assertThat(help).contains("  " + command + " ");
      assertThat(cli.runAsGiven(command, "--help").ok())
          .containsPattern("Examples?:\\R  " + command + " ");
    }
  }

  @Test
  @Execution(CONCURRENT)
  void aChangeIsShownFirstAndNeedsAYes() {
    String name = Db.table(ITEMS);
    BucketedTable<Item> table = pan.table(name, Item.class).buckets("bucket", 1).open();
    List.of("a", "b", "c").forEach(shelf -> table.putAll(items(shelf, 40)));
    String[] resize = {"resize", name, "4", "--key", "a", "--key", "b"};

    Cli.Result declined = cli.typing("n\n").run(resize);

    assertThat(declined.exitCode()).isEqualTo(4);
    assertThat(declined.err()).contains("a: 1 -> 4", "b: 1 -> 4", "up to 80 rows", "takes about");
    assertThat(definitionOf(name)).containsEntry("next-bucket", "1");

    assertThat(cli.typing("y\n").run(resize).ok()).contains("80 rows copied");
    assertThat(bucketsIn(name, "shelf IN ('a', 'b')")).isEqualTo(range(1, 4));
    assertThat(bucketsIn(name, "shelf = 'c'")).containsExactly(0);
    assertThat(cli.typing("y\n").run(resize).ok()).contains("already had 4");
    assertThat(cli.run("resize", name, "2", "--key", "--", "--odd").err())
        .contains("--odd: 1 -> 2");
  }

  @Test
  @Execution(CONCURRENT)
  void aResizeThatWasLeftIsCancelled() {
    String name = Db.table(ITEMS);
    BucketedTable<Item> table = pan.table(name, Item.class).buckets("bucket", 1).open();
    table.putAll(items("a", 40));
    assertThatThrownBy(
            table.resize(4).allKeys().onProgress(crashWhen(progress -> progress.rows() > 0))::run)
        .isInstanceOf(Crash.class);

    assertThat(cli.run("cancel", name, "--yes", "--json").json().get("changed").booleanValue())
        .isTrue();

    assertThat(bucketsIn(name, "shelf = 'a'")).containsExactly(0);
    assertThat(cli.run("resume", name).ok()).contains("no resize is under way");
  }

  @Test
  @Execution(CONCURRENT)
  void aResizeIsShownWithoutAQuorum() {
    String keyspace = Cassandra.shared().createKeyspace("cli_no_quorum");
    String name = keyspace + ".t";
    SESSION.execute("CREATE TABLE " + name + " " + ITEMS);
    BucketedTable<Item> table = pan.table(name, Item.class).buckets("bucket", 1).open();
    assertThatThrownBy(table.resize(4).allKeys().onProgress(crashWhen(progress -> true))::run)
        .isInstanceOf(Crash.class);
    SESSION.execute(
        "ALTER KEYSPACE "
            + keyspace
            + " WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 9}");

    assertThat(cli.run("layout", name).ok()).contains("A resize is in the phase announced");
  }

  @Test
  @Execution(CONCURRENT)
  void aRankingIsRebuilt() {
    String name = Db.table(ITEMS);
    Ranking<Item> sizes = pan.table(name, Item.class).buckets("bucket", 1).openRanking("size");
    SESSION.execute(
        "INSERT INTO " + name + " (shelf, bucket, id, name, size) VALUES ('a', 0, 1, 'by CQL', 5)");

    assertThat(cli.run("rebuild", name, "--yes").ok()).contains("from 1 rows");

    assertThat(sizes.query("a").first(5).items()).containsExactly(new Item("a", 1, "by CQL", 5));
  }

  @Test
  @Execution(CONCURRENT)
  void hotKeysAreListedAndAutoResizeIsPaused() {
    String name = Db.table(ITEMS);
    BucketedTable<Item> table =
        pan.table(name, Item.class).buckets("bucket", 2).autoResize(1_000_000, 8).open();
    table.putAll(items("viral", 50));
    await()
        .atMost(Duration.ofSeconds(30))
        .until(() -> definitionOf(name).containsKey("auto-watched"));

    assertThat(cli.run("hot-keys", name).ok().lines())
        .last()
        .asString()
        .matches("viral +[\\d.]+ +100% +0.0 +2");
    cli.run("auto-resize", name, "pause", "--yes").ok();

    assertThat(table.layout().settings()).containsEntry("auto-resize", "paused");
  }

  @Test
  void aTableWithFunctionsOfItsOwnIsShownAsFarAsItCanBe() {
    String salted = Db.table(ITEMS);
    pan.table(salted, Item.class)
        .buckets("bucket", 1, 3, "id mod 3", values -> 1 + (int) values.get(0) % 3)
        .open()
        .putAll(items("a", 9));
    record Dated(String level, Instant at, int id) {}
    String dated =
        Twin.table("level text, day text, at timestamp, id int", "level, day", "at DESC, id DESC");
    pan.table(dated, Dated.class)
        .timeBuckets(
            "day",
            "at",
            Periods.every(Duration.ofDays(1)).labelled(start -> "d" + start.toLocalDate()))
        .open();

    assertThat(
            cli.run("query", salted, "a", "--eq", "id=4", "--json").json().get("name").textValue())
        .isEqualTo("item 4");
    cli.run("locate", salted, "a", "4").failed(2, "bucket function is only in its services' code");
    Cli.Result layout = cli.run("layout", dated);
    assertThat(layout.ok()).contains("period-column  day", "PT24H");
    assertThat(layout.err()).contains("lacks its periods");
    cli.run("query", dated, "ERROR", "--last", "1h", "--time-column", "at")
        .failed(2, "period-sample");
  }
}
