package io.saltpan.index;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.typesafe.config.ConfigFactory;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Job;
import io.saltpan.Query;
import io.saltpan.RequestFailedException;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.TableBuilder;
import io.saltpan.faults.Errors;
import io.saltpan.faults.Rig;
import io.saltpan.index.Inbox.Message;
import io.saltpan.testing.Db;
import io.saltpan.testing.Script;
import io.saltpan.testing.Sessions;
import io.saltpan.testing.Twin;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Execution;

/** Adding a period index to a table in use, and losing it. */
@Timeout(120)
class IndexLifecycleTest {
  private static final String ANN = "ann";

  private final Inbox inbox = new Inbox();

  @AfterEach
  void close() {
    inbox.close();
  }

  private void insertByCql(Message message, int labelDaysAgo) {
    String day =
        LocalDate.ofInstant(inbox.daysAgo(ANN, labelDaysAgo).at(), ZoneOffset.UTC).toString();
    Db.SESSION.execute(
        "INSERT INTO "
            + inbox.twin.salted()
            + " (user, day, bucket, at, id, text) VALUES (?, ?, 0, ?, ?, ?)",
        message.user(),
        day,
        message.at(),
        message.id(),
        message.text());
    inbox.twin.insert(List.of(message));
  }

  @Test
  @Execution(CONCURRENT)
  void readsSearchAsBeforeUntilTheBackfillHasFoundWhatOtherClientsWrote() {
    IntStream.of(1, 3000, -900).forEach(days -> insertByCql(inbox.daysAgo(ANN, days), days));
    BucketedTable<Message> table =
        inbox.open(all -> all.buckets("bucket", 1).periodIndex()).table();
    insertByCql(inbox.daysAgo(ANN, -2000), -2000);
    insertByCql(inbox.daysAgo(ANN, 50), 51);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> table.query(ANN).first(9))
        .withMessageContaining("run indexPeriods(): its period index is not complete");
    assertThat(table.query(ANN).last(Duration.ofDays(30)).lt("at", inbox.now).count()).isEqualTo(1);

    table.indexPeriods().run();

    assertThat(table.query(ANN).first(9).items()).hasSize(5).isEqualTo(inbox.expected(ANN));
    insertByCql(inbox.daysAgo(ANN, 700), 720);
    assertThatThrownBy(table.indexPeriods()::run)
        .hasMessageContaining("not in the period that its time gives");
  }

  @Test
  @Execution(CONCURRENT)
  void aRowThatIsMovedAsTheErrorAdvisesIsFoundThoughTheScanHadPassedItsPartition() {
    BucketedTable<Message> table = inbox.open(all -> all.buckets("bucket", 1)).table();
    table.putAll(IntStream.range(0, 600).mapToObj(days -> inbox.daysAgo(ANN, days)).toList());
    List<Row> inScanOrder = Db.SESSION.execute("SELECT day, id FROM " + inbox.twin.salted()).all();
    String delete =
        "DELETE FROM " + inbox.twin.salted() + " WHERE user = 'ann' AND day = ? AND bucket = 0";
    Row early = inScanOrder.get(0);
    Row late = inScanOrder.get(599);
    Message misplaced = inbox.daysAgo(ANN, early.getInt(1));
    Db.SESSION.execute(delete, early.getString(0));
    Db.SESSION.execute(delete, late.getString(0));
    insertByCql(misplaced, late.getInt(1));
    assertThatThrownBy(table.indexPeriods()::run).hasMessageContaining("Move or delete it");

    Db.SESSION.execute(delete, late.getString(0));
    insertByCql(misplaced, misplaced.id());
    table.indexPeriods().run();

    assertThat(table.query(ANN).stream()).contains(misplaced);
  }

  @Test
  @Execution(CONCURRENT)
  void theScanBeginsOnlyOnceAWriterThatWasCutOffHasToStoreEntries() {
    AtomicBoolean cutOff = new AtomicBoolean();
    CompletableFuture<Void> reconnected = new CompletableFuture<>();
    CqlSession session =
        Sessions.answering(
            Db.SESSION,
            statement ->
                cutOff.get()
                        && statement instanceof SimpleStatement simple
                        && simple.getQuery().contains("saltpan_layouts")
                    ? reconnected.thenCompose(unused -> Db.SESSION.executeAsync(statement))
                    : null);
    Inbox.Instance writer = inbox.open(session, all -> all);
    inbox.put(writer.table(), ANN, IntStream.of(40));
    List<Script.Sent> sent = writer.watch();
    // The writer is cut off just before the index is stored, so that its lease is fresh.
    CqlSession announcing =
        Sessions.intercept(
            Db.SESSION,
            statement -> {
              if (statement instanceof SimpleStatement simple
                  && simple.getQuery().contains("saltpan_layouts")
                  && simple.getQuery().startsWith("UPDATE")
                  && simple.getPositionalValues().toString().contains("index-id")) {
                cutOff.set(true);
              }
            });

    Consumer<Job.Progress> putAtFirstReport =
        progress -> {
          if (!reconnected.isDone()) {
            CompletionStage<Void> put = writer.table().putAsync(inbox.daysAgo(ANN, 20));
            reconnected.complete(null);
            Rig.resultOf(put);
          }
        };

    inbox.open(announcing, all -> all).table().indexPeriods().onProgress(putAtFirstReport).run();

    assertThat(sent).anyMatch(Inbox::isForIndex);
  }

  @Test
  @Execution(CONCURRENT)
  void theBackfillLetsAnEntryExpireOnlyWhereAllRowsHaveARetention() {
    BucketedTable<Message> expiring = inbox.open(all -> all.retention(Duration.ofDays(30))).table();
    inbox.put(expiring, ANN, IntStream.of(20));
    inbox.put(
        inbox.open(all -> all.earliest(inbox.daysAgo(ANN, 10).at())).table(),
        ANN,
        IntStream.of(10));

    expiring.indexPeriods().run();

    assertThat(
            Db.SESSION.execute(
                "SELECT until FROM " + inbox.indexTable + " WHERE period > 0 ALLOW FILTERING"))
        .extracting(row -> row.getLong(0))
        .satisfiesExactly(
            until -> assertThat(until).isEqualTo(Long.MAX_VALUE),
            until ->
                assertThat(Instant.ofEpochMilli(until))
                    .isBetween(
                        inbox.now.plus(Duration.ofHours(252)),
                        inbox.now.plus(Duration.ofDays(12))));
  }

  @Test
  @Execution(CONCURRENT)
  void anInterruptedBackfillGoesOnFromItsCheckpoint() {
    BucketedTable<Message> table = inbox.open(all -> all).table();
    table.putAll(
        IntStream.range(0, 2500).mapToObj(i -> inbox.daysAgo("user " + i % 50, i)).toList());
    Job stopping =
        table
            .indexPeriods()
            .onProgress(
                progress -> {
                  if (progress.rows() > 1000) {
                    throw new CancellationException();
                  }
                });
    assertThatThrownBy(stopping::run).isInstanceOf(CancellationException.class);
    assertThatIllegalArgumentException().isThrownBy(() -> table.query("user 1").first(9));
    List<Long> reported = new ArrayList<>();

    Inbox.Instance restarted = inbox.open(all -> all);
    restarted.table().indexPeriods().onProgress(progress -> reported.add(progress.rows())).run();

    assertThat(reported.get(0)).as("partitions done before it has read any").isPositive();
    assertThat(IntStream.range(0, 50).mapToLong(i -> restarted.table().query("user " + i).count()))
        .containsOnly(50L);
  }

  @Test
  @Execution(CONCURRENT)
  void aResizeDuringTheScanKeepsTheIndexIncomplete() {
    BucketedTable<Message> table = inbox.open(all -> all).table();
    inbox.put(table, ANN, IntStream.of(0, 40, 900));
    AtomicBoolean resized = new AtomicBoolean();
    Job overtaken =
        table
            .indexPeriods()
            .onProgress(
                progress -> {
                  if (!resized.getAndSet(true)) {
                    table.resize(2).allKeys().allPeriods().run();
                  }
                });

    assertThatThrownBy(overtaken::run).hasMessageContaining("a resize began");
    assertThatIllegalArgumentException().isThrownBy(() -> table.query(ANN).first(9));
    table.indexPeriods().run();
    assertThat(table.query(ANN).first(9).items()).isEqualTo(inbox.expected(ANN));
  }

  @Test
  @Execution(CONCURRENT)
  void anEmptiedIndexIsNoticedAndFilledAgainDespiteWhatWritersRemember() {
    BucketedTable<Message> writer = inbox.indexed().table();
    inbox.put(writer, ANN, IntStream.of(20, 900));
    Db.SESSION.execute("TRUNCATE " + inbox.indexTable);
    BucketedTable<Message> reader = inbox.open(all -> all).table();

    assertThat(reader.query(ANN).last(Duration.ofDays(30)).first(9).items()).hasSize(1);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> reader.query(ANN).first(9))
        .withMessageContaining("run indexPeriods()");
    assertThatThrownBy(inbox.open(all -> all).table().query(ANN)::deleteAll)
        .hasMessageContaining("emptied or dropped");

    writer.delete(ANN, inbox.daysAgo(ANN, 20).at(), 20);
    reader.indexPeriods().run();
    writer.put(inbox.daysAgo(ANN, 20));

    assertThat(reader.query(ANN).first(9).items()).isEqualTo(inbox.expected(ANN));
  }

  @Test
  @Execution(CONCURRENT)
  void aReadNoticesAtOnceThatTheIndexWasEmptied() {
    Inbox.Instance app = inbox.indexed();
    inbox.put(app.table(), ANN, IntStream.of(20, 25));
    Query<Message> query =
        app.table().with(Rig.within(Rig.PATIENCE.toMillis())).query(ANN).last(Duration.ofDays(30));
    assertThat(query.first(9).items()).isEqualTo(inbox.expected(ANN));
    truncateBeforeEachListing(app);

    assertThat(query.first(9).items()).isEqualTo(inbox.expected(ANN));
  }

  @Test
  @Execution(CONCURRENT)
  void withoutAnAnswerAboutTheMarkerAReadGoesOnOnlyIfNoNodeWasTruncated() {
    AtomicBoolean down = new AtomicBoolean();
    CqlSession session =
        Sessions.answering(
            Db.SESSION,
            statement ->
                down.get()
                        && statement instanceof SimpleStatement simple
                        && simple.getQuery().contains("_period_index")
                    ? CompletableFuture.failedFuture(Errors.unavailable())
                    : null);
    BucketedTable<Message> table = inbox.open(session, TableBuilder::periodIndex).table();
    inbox.put(table, ANN, IntStream.of(20, 900));
    assertThat(table.query(ANN).first(9).items()).isEqualTo(inbox.expected(ANN));

    down.set(true);
    assertThat(table.query(ANN).first(9).items()).isEqualTo(inbox.expected(ANN));
    Db.SESSION.execute("TRUNCATE " + inbox.indexTable);
    assertThatThrownBy(() -> table.query(ANN).first(9))
        .isInstanceOf(SaltpanException.class)
        .hasMessageContaining("whether the period index was emptied");
  }

  private void truncateBeforeEachListing(Inbox.Instance app) {
    app.script()
        .reply(
            sent ->
                sent.cql().contains("ORDER BY period")
                    ? Db.SESSION
                        .executeAsync("TRUNCATE " + inbox.indexTable)
                        .thenCompose(unused -> sent.execute())
                        .toCompletableFuture()
                    : sent.execute());
  }

  @Test
  @Execution(CONCURRENT)
  void aDeleteAllNoticesAtOnceThatTheIndexWasEmptied() {
    Inbox.Instance app = inbox.indexed();
    inbox.put(app.table(), ANN, IntStream.of(20, 900));
    truncateBeforeEachListing(app);

    assertThatThrownBy(app.table().with(Rig.within(Rig.PATIENCE.toMillis())).query(ANN)::deleteAll)
        .hasMessageContaining("emptied or dropped");
  }

  @Test
  @Execution(CONCURRENT)
  void anEmptiedIndexIsNoticedWhereOneReplicaIsSlowOrMayNotBeAsked() {
    inbox.put(inbox.indexed().table(), ANN, IntStream.of(20));
    Db.SESSION.execute("TRUNCATE " + inbox.indexTable);

    for (DriverException error :
        List.of(Errors.timeout(), Errors.invalid("Guardrail read_consistency_levels violated"))) {
      CqlSession session =
          Sessions.answering(
              Db.SESSION,
              statement ->
                  statement.getConsistencyLevel() == ConsistencyLevel.LOCAL_ONE
                      ? CompletableFuture.failedFuture(error)
                      : null);
      Query<Message> query = inbox.open(session, all -> all).table().query(ANN);

      assertThatIllegalArgumentException()
          .isThrownBy(() -> query.first(9))
          .withMessageContaining("run indexPeriods()");
    }
  }

  @Test
  @Execution(CONCURRENT)
  void droppingTheSideTableRemovesTheIndex() {
    Inbox.Instance app = inbox.indexed();
    inbox.put(app.table(), ANN, IntStream.of(20));
    assertThat(app.table().query(ANN).count()).isEqualTo(1);
    Db.SESSION.execute("DROP TABLE " + inbox.indexTable);

    assertThat(app.table().query(ANN).last(Duration.ofDays(30)).count()).isEqualTo(1);
    inbox.put(app.table(), ANN, IntStream.of(10));
    List<Script.Sent> sent = app.watch();
    inbox.put(app.table(), ANN, IntStream.of(5));

    assertThat(app.table().query(ANN).last(Duration.ofDays(30)).stream())
        .containsExactlyElementsOf(inbox.expected(ANN));
    assertThat(sent).noneMatch(Inbox::isForIndex);
  }

  @Test
  @Execution(CONCURRENT)
  void aPutAtAnyIsRefusedSinceItsEntryCouldBeOnlyAHint() {
    String name =
        Twin.table(
            "user text, day text, at timestamp, id int, text text", "user, day", "at DESC, id ASC");
    try (Saltpan pan = Saltpan.builder(Db.SESSION).build()) {
      BucketedTable<Message> table =
          pan.table(name, Message.class)
              .timeBuckets("day", "at", Inbox.DAY)
              .periodIndex()
              .open()
              .with(CallOptions.none().withConsistency(ConsistencyLevel.ANY));

      assertThatIllegalArgumentException()
          .isThrownBy(() -> table.put(inbox.daysAgo(ANN, 1)))
          .withMessageContaining("Use LOCAL_ONE or above");
    }
  }

  @Test
  @Execution(CONCURRENT)
  void aPutWhoseEntryFailsWritesNothingAndSaysSo() {
    Inbox.Instance app = inbox.indexed();
    app.script().reply(sent -> Inbox.isForIndex(sent) ? Errors.lose(sent) : sent.execute());

    assertThatExceptionOfType(RequestFailedException.class)
        .isThrownBy(() -> app.table().put(inbox.daysAgo(ANN, 0)))
        .withMessageContaining("the period index failed")
        .matches(error -> !error.mayHaveBeenApplied());
    assertThat(Db.SESSION.execute("SELECT * FROM " + inbox.twin.salted()).all()).isEmpty();
  }

  @Test
  @Execution(CONCURRENT)
  void refusesATableWithoutPeriodsAndAnotherTableByTheIndexsName() {
    Db.SESSION.execute("CREATE TABLE " + inbox.indexTable + " (id int PRIMARY KEY)");
    assertThatIllegalArgumentException()
        .isThrownBy(inbox::indexed)
        .withMessageContaining("which another table has");

    TableBuilder<Message> plain =
        inbox.open(all -> all).pan().table(inbox.twin.plain(), Message.class);
    assertThatIllegalArgumentException()
        .isThrownBy(plain.open().indexPeriods()::run)
        .withMessageContaining("no periods");
    assertThatIllegalArgumentException()
        .isThrownBy(plain.periodIndex()::open)
        .withMessageContaining("no periods");
  }

  @Test
  @Execution(CONCURRENT)
  void theConfigurationAsksForIt() {
    String entry =
        "saltpan.tables { \"%s\" { bucket-column = bucket, buckets = 2, period = 1d, period-column = day, time-column = at, period-index = true } }";
    try (Saltpan pan =
        Saltpan.builder(Db.SESSION)
            .config(ConfigFactory.parseString(entry.formatted(inbox.twin.salted())))
            .build()) {
      BucketedTable<Message> table = inbox.twin.in(pan).open();
      inbox.put(table, ANN, IntStream.of(2, 800));

      assertThat(table.query(ANN).first(9).items()).isEqualTo(inbox.expected(ANN));
    }
  }
}
