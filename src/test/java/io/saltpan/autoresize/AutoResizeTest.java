package io.saltpan.autoresize;

import static io.saltpan.autoresize.Messages.DAY;
import static io.saltpan.autoresize.Messages.bucketsOf;
import static io.saltpan.autoresize.Messages.soon;
import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static io.saltpan.testing.Resizing.bucketsIn;
import static io.saltpan.testing.Resizing.definitionNames;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.saltpan.AutoResize;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.HotKey;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.autoresize.Messages.Message;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Resizing;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * With the shortest lease, a key is due after a second and spread after four. Most of that is
 * waiting.
 */
class AutoResizeTest {
  private static final AutoResize UP_TO_FOUR = AutoResize.above(4).withMaxBuckets(4);
  private static final AutoResize BRIEFLY = UP_TO_FOUR.withShrinkAfter(Duration.ofSeconds(2));

  @Test
  @Execution(CONCURRENT)
  void keysThatAreHotOnlyForTheWholeFleetAreSpreadAndComeBack() {
    try (Messages chat = new Messages(false)) {
      AutoResize settings =
          AutoResize.above(8).withMaxBuckets(4).withShrinkAfter(Duration.ofSeconds(3));
      List<BucketedTable<Message>> fleet =
          Stream.generate(() -> chat.table().autoResize(settings).open()).limit(4).toList();
      BucketedTable<Message> table = fleet.get(0);
      fleet.forEach(each -> chat.write(each, "viral", 5));
      chat.write(table, "quiet", 1);

      chat.awaitDecision("hot");
      chat.awaitNoMove();

      assertThat(bucketsIn(chat.twin.salted(), "channel = 'viral'")).hasSize(4).doesNotContain(0);
      chat.assertNothingLost(table, "viral", "quiet");
      assertThat(bucketsIn(chat.twin.salted(), "channel = 'quiet'")).containsExactly(0);
      assertThat(definitionNames(chat.twin.salted(), "quiet")).isFalse();

      soon().until(() -> bucketsIn(chat.twin.salted(), "channel = 'viral'").size() == 1);
      chat.assertNothingLost(table, "viral");
      assertThat(chat.decisions("hot")).isEqualTo(1);
      assertThat(chat.decisions("cool")).isPositive();

      table.query("viral").deleteAll();

      soon().until(() -> !definitionNames(chat.twin.salted(), "viral"));
      assertThat(chat.decisions("no-rows")).isEqualTo(1);
      assertThat(table.query("viral").stream()).isEmpty();
      Message back = chat.next("viral");
      table.put(back);
      assertThat(fleet.get(1).query("viral").stream()).containsExactly(back);
    }
  }

  @Test
  @Execution(CONCURRENT)
  void aCoolKeyShrinksFromTheNextPeriodAndItsRuleEndsWithTheRetention() {
    try (Messages chat = new Messages(true)) {
      BucketedTable<Message> table = chat.table().autoResize(BRIEFLY).open();
      chat.write(table, "viral", 20);
      chat.awaitDecision("hot");
      chat.awaitNoMove();
      chat.stop();

      chat.awaitDecision("cool");
      chat.awaitNoMove();
      assertThat(bucketsOf(table, "viral")).isEqualTo(4);
      chat.clock.advance(DAY);
      Message tomorrow = chat.next("viral");
      table.put(tomorrow);
      chat.twin.insert(List.of(tomorrow));

      assertThat(bucketsIn(chat.twin.salted(), "id = " + tomorrow.id())).containsExactly(0);
      chat.assertNothingLost(table, "viral");
      assertThat(definitionNames(chat.twin.salted(), "viral")).isTrue();

      chat.clock.advance(DAY.multipliedBy(3).minusHours(1));

      soon().until(() -> !definitionNames(chat.twin.salted(), "viral"));
      chat.awaitDecision("expired");
      assertThat(table.query("viral").stream()).containsExactly(tomorrow);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  @Execution(CONCURRENT)
  void aTableWithConditionsOrOwnTimestampsChangesOnlyFromTheNextPeriod(boolean conditions) {
    try (Messages chat = new Messages(true)) {
      BucketedTable<Message> table = chat.table().autoResize(UP_TO_FOUR).open();
      // This service does not know of autoResize.
      BucketedTable<Message> other = chat.table().open();
      BucketedTable<Message> dated =
          other.with(CallOptions.none().withTimestamp(Instant.now().minusSeconds(60)));
      Function<Message, CompletionStage<?>> restricted =
          conditions ? other::putIfAbsentAsync : dated::putAsync;
      chat.repeat(2, () -> chat.next("viral"), restricted);
      chat.write(table, "viral", 20);

      chat.awaitDecision("hot");
      chat.awaitNoMove();

      assertThat(bucketsIn(chat.twin.salted(), "channel = 'viral'")).containsExactly(0);
      chat.clock.advance(DAY);
      soon().until(() -> bucketsIn(chat.twin.salted(), "channel = 'viral'").size() == 5);
      chat.assertNothingLost(table, "viral");
      assertThat(chat.decisions("hot")).isEqualTo(1);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  @Execution(CONCURRENT)
  void theFirstConditionOrOwnTimestampCancelsACopyAndSucceeds(boolean condition) {
    try (Messages chat = new Messages(false)) {
      Saltpan decider = chat.instance();
      BucketedTable<Message> table = chat.table().open();
      chat.tableIn(decider).autoResize(UP_TO_FOUR).open();
      chat.write(chat.table().autoResize(UP_TO_FOUR.reportingOnly()).open(), "viral", 20);
      chat.awaitDecision("hot");
      decider.close();
      assertThat(table.pendingResize()).isPresent();

      Message first = chat.next("viral");
      if (condition) {
        assertThat(table.putIfAbsent(first)).isTrue();
      } else {
        table.with(CallOptions.none().withTimestamp(Instant.now().minusSeconds(600))).put(first);
      }

      chat.twin.insert(List.of(first));
      assertThat(chat.definition()).containsEntry("move-phase", "cancelled");
      chat.table().autoResize(UP_TO_FOUR).open();
      chat.awaitDecision("refused");
      chat.assertNothingLost(table, "viral");
      assertThat(bucketsIn(chat.twin.salted(), "channel = 'viral'")).containsExactly(0);
    }
  }

  @Test
  @Execution(CONCURRENT)
  void aTableWithAListAndNoPeriodsIsOnlyReported() {
    try (Messages chat = new Messages(false)) {
      SESSION.execute("ALTER TABLE " + chat.twin.salted() + " ADD tags list<text>");
      BucketedTable<Message> table = chat.table().autoResize(UP_TO_FOUR).open();
      chat.write(table, "viral", 20);

      chat.awaitDecision("refused");

      chat.assertNothingLost(table, "viral");
      assertThat(chat.definition()).containsEntry("next-bucket", "1");
    }
  }

  @Test
  @Execution(CONCURRENT)
  void loadOnOneRowAndCountsSetByHandAreReportedAndLeft() {
    try (Messages chat = new Messages(false)) {
      BucketedTable<Message> table =
          chat.table().bucketsFor(2, "seeded").bucketsFor(1, "kept").autoResize(UP_TO_FOUR).open();
      Message status = chat.next("status");
      chat.repeat(20, () -> status, table::putAsync);
      chat.write(table, "seeded", 20);
      chat.write(table, "kept", 20);

      soon().until(() -> chat.decisions("one-row") == 1 && chat.decisions("set-by-hand") >= 2);

      assertThat(table.hotKeys())
          .filteredOn(HotKey::onOneRow)
          .extracting(HotKey::key)
          .containsExactly(List.of("status"));
      chat.assertNothingLost(table, "status", "seeded", "kept");
      assertThat(chat.definition()).containsEntry("next-bucket", "2");
    }
  }

  @Test
  @Execution(CONCURRENT)
  void aPersonOverridesItAndTheConfigurationDoesNot() {
    try (Messages chat = new Messages(false)) {
      BucketedTable<Message> table = chat.table().autoResize(UP_TO_FOUR).open();
      BucketedTable<Message> operator = chat.table().open();
      chat.write(table, "viral", 20);
      chat.awaitDecision("hot");

      // This has to wait for the automatic move, and must not fail for it.
      operator.resize(2).forKey("other").run();
      operator.resizeAsConfigured().run();
      assertThat(bucketsIn(chat.twin.salted(), "channel = 'viral'")).hasSize(4);

      operator.resize(1).forKey("viral").run();
      chat.awaitDecision("set-by-hand");
      assertThat(bucketsIn(chat.twin.salted(), "channel = 'viral'")).hasSize(1);

      operator.resizeAsConfigured().run();
      soon().until(() -> chat.decisions("hot") == 2);
      chat.assertNothingLost(table, "viral");
    }
  }

  @Test
  @Execution(CONCURRENT)
  void itOnlyReportsUntilAnInstanceMayActAndIsNotPaused() {
    try (Messages chat = new Messages(false)) {
      BucketedTable<Message> reporter = chat.table().autoResize(UP_TO_FOUR.reportingOnly()).open();
      chat.write(reporter, "viral", 20);
      chat.awaitDecision("report-only");

      reporter.pauseAutoResize();
      BucketedTable<Message> acting = chat.table().autoResize(UP_TO_FOUR).open();
      chat.awaitDecision("paused");
      assertThat(chat.definition()).containsEntry("next-bucket", "1");

      chat.table().open().resumeAutoResize();
      chat.awaitDecision("hot");
      chat.awaitNoMove();
      chat.assertNothingLost(acting, "viral");
      assertThat(bucketsIn(chat.twin.salted(), "channel = 'viral'")).hasSize(4);
    }
  }

  @Test
  @Execution(CONCURRENT)
  void anotherInstanceFinishesTheMoveOfOneThatHasStopped() {
    try (Messages chat = new Messages(false)) {
      Saltpan decider = chat.instance();
      chat.tableIn(decider).autoResize(UP_TO_FOUR).open();
      BucketedTable<Message> table = chat.table().autoResize(UP_TO_FOUR).open();
      chat.write(table, "viral", 20);
      chat.awaitDecision("hot");

      decider.close();

      chat.awaitNoMove();
      chat.assertNothingLost(table, "viral");
      assertThat(bucketsIn(chat.twin.salted(), "channel = 'viral'")).hasSize(4);
    }
  }

  @Test
  @Execution(CONCURRENT)
  void hotKeysCoverTheReadsAndWritesOfAllThatPublish() {
    try (Messages chat = new Messages(false)) {
      AutoResize never = AutoResize.above(1_000_000);
      BucketedTable<Message> first = chat.table().autoResize(never).open();
      BucketedTable<Message> second = chat.table().autoResize(never).open();
      BucketedTable<Message> onlooker = chat.table().open();
      chat.write(first, "written", 15);
      chat.write(second, "written", 15);
      chat.write(second, "warm", 10);
      chat.repeat(5, () -> chat.next("read"), row -> first.query("read").firstAsync(1));

      for (BucketedTable<Message> table : List.of(first, onlooker)) {
        soon()
            .untilAsserted(
                () -> {
                  List<HotKey> hot = table.hotKeys();
                  assertThat(hot)
                      .extracting(key -> key.key().get(0))
                      .containsExactly("written", "warm", "read");
                  assertThat(hot.get(0).writesPerSecond()).isBetween(25.0, 35.0);
                  assertThat(hot.get(0).share()).isBetween(0.7, 0.8);
                  assertThat(hot.get(2).readsPerSecond()).isBetween(4.0, 6.0);
                  assertThat(hot.get(2).writesPerSecond()).isZero();
                });
      }
    }
  }

  @Test
  @Execution(CONCURRENT)
  void aRankingIsSpreadWhileItTakesAdds() {
    record Seller(String category, int product, long sold) {}
    String name =
        Db.table(
            "(category text, bucket int, product int, sold bigint, PRIMARY KEY ((category, bucket), product))");
    try (Messages load = new Messages(false)) {
      Ranking<Seller> sellers =
          load.instance()
              .table(name, Seller.class)
              .buckets("bucket", 1)
              .autoResize(UP_TO_FOUR)
              .openRanking("sold");
      Map<Integer, Long> sold = new ConcurrentHashMap<>();
      load.repeat(
          20,
          () -> load.next("books"),
          sale ->
              sellers
                  .addAsync(sale.id(), "books", sale.id() % 50)
                  .thenRun(() -> sold.merge(sale.id() % 50, (long) sale.id(), Long::sum)));

      load.awaitDecision("hot");
      soon().until(() -> !Resizing.definitionOf(name).containsKey("move-phase"));

      load.assertNothingLost(load.table().open());
      assertThat(bucketsIn(name, "category = 'books'")).hasSize(4);
      assertThat(
              sellers.query("books").stream()
                  .collect(Collectors.toMap(Seller::product, Seller::sold)))
          .isEqualTo(sold);
    }
  }

  @Test
  @Execution(CONCURRENT)
  void aRankingWhoseRowsHaveTheirOwnTimestampsIsOnlyReported() {
    String name = Db.table(Resizing.ITEMS);
    try (Messages load = new Messages(false)) {
      Ranking<Resizing.Item> sizes =
          load.instance()
              .table(name, Resizing.Item.class)
              .buckets("bucket", 1)
              .autoResize(UP_TO_FOUR)
              .openRanking("size");
      load.repeat(
          20,
          () -> load.next("any"),
          row ->
              sizes.putAllAsync(
                  List.of(new Resizing.Item("top", row.id(), "", 1)), item -> Instant.now()));

      load.awaitDecision("refused");

      assertThat(Resizing.definitionOf(name)).containsEntry("next-bucket", "1");
    }
  }

  @Test
  void aTableThatCouldNeverBeResizedIsRefusedAtOpen() {
    String narrow =
        Db.table(
            "(shelf text, bucket tinyint, id int, name text, size int, PRIMARY KEY ((shelf, bucket), id))");
    try (Instances instances = new Instances()) {
      Saltpan pan = instances.start();
      Supplier<TableBuilder<Resizing.Item>> table =
          () -> pan.table(narrow, Resizing.Item.class).autoResize(100, 8);

      assertRefused(
          narrow, table.get().randomBuckets("bucket", 0, 3)::open, "autoResize needs buckets");
      assertRefused(narrow, table.get().buckets("bucket", 1).fixedLayout()::open, "fixedLayout()");
      assertRefused(narrow, table.get().buckets("bucket", 1)::open, "tinyint", "int");
      assertRefused(narrow, () -> table.get().autoResize(0, 8), "at least 1");
      assertRefused(narrow, () -> table.get().autoResize(100, 2000), "from 2 to 1,024");
    }
  }
}
