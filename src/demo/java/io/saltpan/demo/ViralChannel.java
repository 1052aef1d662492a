package io.saltpan.demo;

import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.metadata.Node;
import io.saltpan.AutoResize;
import io.saltpan.BucketedTable;
import io.saltpan.Inspection;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.stream.IntStream;

/** A chat channel goes viral, and gets more buckets with no one calling {@code resize}. */
final class ViralChannel {
  record Message(String channel, int id, String body) {}

  private static final String CHANNEL = "cup-final";
  private static final Duration STEP = Duration.ofSeconds(1);
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final Stage stage;
  private final BucketedTable<Message> messages;
  private final List<Node> nodes;
  private final List<Message> sent = new ArrayList<>();

  ViralChannel(Stage stage) {
    this.stage = stage;
    stage.screen.heading("A channel goes viral, and spreads by itself");
    stage.create(
        """
        CREATE TABLE messages (
          channel text, bucket int, id int, body text,
          PRIMARY KEY ((channel, bucket), id)
        )
        """);
    messages =
        stage
            .pan
            .table("messages", Message.class)
            .buckets("bucket", 1)
            // Writes a second for each bucket. A service would allow a thousand or more.
            .autoResize(AutoResize.above(5))
            .open();
    nodes =
        stage.session.getMetadata().getNodes().values().stream()
            .filter(node -> node.getOpenConnections() > 0)
            .toList();
  }

  void write() {
    stage.screen.say(
        nodes.size() > 1
            ? "The busiest node's share of the writes, by the servers' own counters:"
            : "The busiest partition's share of the rows, since there is only one node:");
    Instant start = Instant.now();
    boolean spread;
    do {
      spread = buckets() > 1 && messages.pendingResize().isEmpty();
      double share = writeForAStep();
      stage.screen.say(
          "%5.1f s  %2d bucket(s)  [%s] %3.0f%%",
          Duration.between(start, Instant.now()).toMillis() / 1000.0,
          buckets(),
          ProgressBar.bar(share),
          100 * share);
    } while (!spread && Instant.now().isBefore(start.plus(PATIENCE)));
    stage.screen.gap();
  }

  void read() {
    stage.check("The channel has more than one bucket", buckets() > 1);
    UnsaltedTable<Message> twin =
        new UnsaltedTable<>(
            stage.session,
            "messages",
            Message.class,
            "(channel text, id int, body text, PRIMARY KEY (channel, id))");
    twin.putAll(sent);
    stage.compare(
        "All messages",
        messages.query(CHANNEL).stream().toList(),
        twin.select("channel = ?", CHANNEL));
  }

  private int buckets() {
    return messages.hotKeys().stream().mapToInt(key -> key.buckets()).max().orElse(1);
  }

  /** Returns the share that the busiest node took, or on one node the busiest partition. */
  private double writeForAStep() {
    int firstId = sent.size();
    List<Long> before = writesByNode();
    Instant end = Instant.now().plus(STEP);
    do {
      Message message = new Message(CHANNEL, sent.size(), Sample.message());
      messages.put(message);
      sent.add(message);
    } while (Instant.now().isBefore(end));

    LongSummaryStatistics writes;
    if (nodes.size() > 1) {
      List<Long> after = writesByNode();
      writes =
          IntStream.range(0, nodes.size())
              .mapToLong(i -> after.get(i) - before.get(i))
              .summaryStatistics();
    } else {
      writes =
          messages
              .query(CHANNEL)
              .gte("id", firstId)
              .inspect(sent.size(), rows -> {})
              .buckets()
              .stream()
              .mapToLong(Inspection.Bucket::rows)
              .summaryStatistics();
    }
    return (double) writes.getMax() / writes.getSum();
  }

  private List<Long> writesByNode() {
    SimpleStatement select =
        SimpleStatement.newInstance(
            "SELECT count FROM system_views.local_write_latency WHERE keyspace_name = ? AND table_name = 'messages'",
            stage.session.getKeyspace().orElseThrow().asInternal());
    return nodes.stream()
        .map(node -> stage.session.execute(select.setNode(node)).one().getLong(0))
        .toList();
  }
}
