package io.saltpan.cli;

import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.crashWhen;
import static io.saltpan.testing.Resizing.items;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.Ranking;
import io.saltpan.Resize;
import io.saltpan.cassandra.SecuredNode;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Resizing.Crash;
import io.saltpan.testing.Resizing.Item;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Logging in, looking with a role that may only read, and the CQL for an administrator. */
class RolesOfTheCliTest {
  private static final SecuredNode NODE = SecuredNode.shared();

  @Test
  void thePrintedCqlIsAllThatAServiceAndAnOnlookerNeed(@TempDir Path folder) throws IOException {
    CqlSession admin = NODE.admin();
    String keyspace = NODE.createKeyspace();
    String table = keyspace + ".t";
    admin.execute("CREATE TABLE " + table + " " + ITEMS);
    String service = NODE.createRole();
    String onlooker = NODE.createRole();
    Cli cli = Cli.on(admin);
    Path credentials =
        Files.writeString(
            folder.resolve("credentials"),
            "[PlainTextAuthProvider]\r\nusername = %1$s\r\npassword = %1$s\r\n"
                .formatted(onlooker));
    Function<String, Cli.Result> look =
        line ->
            cli.run(
                (line.replace("TABLE", table) + " --credentials " + credentials).split(" ", -1));

    cli.run("tables").failed(3, "needs a login");
    cli.run("tables", "--user", onlooker).failed(2, "CASSANDRA_PASSWORD");
    cli.withVariable("CASSANDRA_PASSWORD", "wrong")
        .run("tables", "--user", onlooker)
        .failed(3, "refused the login", "from $CASSANDRA_PASSWORD");
    Path typed =
        Files.writeString(
            folder.resolve("typed"), "Username = %s\nPASSWORD = 'x'".formatted(onlooker));
    cli.run("tables", "--credentials=" + typed).failed(3, "from " + typed, "quotes");
    Files.writeString(
        typed,
        "[old]\npassword = x\n[PlainTextAuthProvider]\nusername = %1$s\npassword = %1$s\n[other]\nusername = x"
            .formatted(onlooker));
    cli.run("tables", "system", "--credentials=" + typed).ok();
    Files.writeString(typed, "username = ann\nusername = bo\npassword = x");
    cli.run("tables", "--credentials=" + typed).failed(2, "more than one username");
    cli.run("tables", "--credentials=" + typed + "2").failed(2, "there is no file");
    Files.writeString(typed, "username = %s\npassword = \n".formatted(onlooker));
    cli.withVariable("CASSANDRA_PASSWORD", onlooker)
        .run("tables", "system", "--credentials=" + typed)
        .ok();

    look.apply("cql TABLE --json --ranking size --adds --auto-resize --role " + service)
        .json()
        .forEach(cql -> admin.execute(cql.textValue()));
    try (Instances instances = new Instances()) {
      Ranking<Item> sizes =
          instances
              .start(instances.closing(NODE.connect(service)))
              .table(table, Item.class)
              .buckets("bucket", 2)
              .autoResize(1000, 8)
              .openRanking("size");
      sizes.putAll(items("a", 5));
      sizes.add(10, "a", 1);
      assertThat(sizes.query("a").first(1).items()).containsExactly(new Item("a", 1, "item 1", 11));
    }

    look.apply("layout TABLE").failed(1, "GRANT SELECT ON " + keyspace + ".saltpan_layouts");
    look.apply("cql TABLE --json --read-only --role " + onlooker)
        .json()
        .forEach(cql -> admin.execute(cql.textValue()));
    for (String command :
        List.of(
            "tables",
            "layout TABLE",
            "inspect TABLE a",
            "query TABLE a",
            "hot-keys TABLE",
            "locate TABLE a 1")) {
      assertThat(look.apply(command).ok()).as(command).isNotEmpty();
    }
    Cli.Result refused = look.apply("resize TABLE 4 --all-keys --yes");
    assertThat(refused.exitCode()).isOne();
    assertThat(refused.err().lines()).last().asString().contains("GRANT MODIFY ON " + table);
  }

  @Test
  void aMaskedKeyIsNotShownByItsFirstResize() {
    assumeTrue(SecuredNode.supportsMasks());
    String keyspace = NODE.createKeyspace();
    String table = keyspace + ".t";
    NODE.admin()
        .execute(
            "CREATE TABLE "
                + table
                + " "
                + ITEMS.replace("shelf text", "shelf text MASKED WITH DEFAULT"));
    String role = NODE.createRole("SELECT ON KEYSPACE " + keyspace);
    try (Instances instances = new Instances()) {
      Resize resize =
          instances
              .start(NODE.admin())
              .table(table, Item.class)
              .buckets("bucket", 1)
              .open()
              .resize(2)
              .forKey("secret");
      assertThatThrownBy(resize.onProgress(crashWhen(progress -> true))::run)
          .isInstanceOf(Crash.class);
    }

    Cli.on(NODE.admin())
        .withVariable("CASSANDRA_PASSWORD", role)
        .run("layout", table, "-u", role)
        .failed(1, "GRANT UNMASK");
  }
}
