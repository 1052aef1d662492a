package io.saltpan.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.BucketedTable;
import io.saltpan.Page;
import io.saltpan.Saltpan;
import io.saltpan.testing.Db;
import io.saltpan.testing.Twin;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

/** The examples of docs/quiet-keys.md. */
class QuietKeysTest {
  record Message(String user, Instant at, int id) {}

  @Test
  void theExamplesRun() {
    String name =
        Twin.table(
            "user text, day text, bucket int, at timestamp, id int",
            "user, day, bucket",
            "at DESC, id ASC");
    String user = "ann";
    Message message = new Message(user, Instant.parse("2019-03-01T10:00:00Z"), 1);

    try (Saltpan pan = Saltpan.builder(Db.SESSION).build()) {
      BucketedTable<Message> inbox =
          pan.table(name, Message.class)
              .buckets("bucket", 1)
              .timeBuckets("day", "at", Duration.ofDays(1))
              .periodIndex()
              .open();
      inbox.put(message);

      Page<Message> newest = inbox.query(user).first(50);

      inbox.indexPeriods().run();

      assertThat(newest.items()).containsExactly(message);
      assertThat(inbox.query(user).count()).isEqualTo(1);
    }
  }
}
