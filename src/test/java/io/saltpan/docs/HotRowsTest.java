package io.saltpan.docs;

import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.BucketedTable;
import io.saltpan.Counters;
import io.saltpan.Saltpan;
import io.saltpan.testing.Db;
import io.saltpan.testing.Twin;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The examples of updates and conditions in docs/writing.md, and those of docs/counters.md. */
class HotRowsTest {
  record Post(String room, int id, Boolean seen, String owner, Set<String> reactions) {}

  private final Saltpan pan = Saltpan.builder(Db.SESSION).build();

  @AfterEach
  void close() {
    pan.close();
  }

  @Test
  void updatesAndConditions() {
    String name =
        Twin.table(
            "room text, bucket int, id int, seen boolean, owner text, reactions set<text>",
            "room, bucket",
            "id ASC");
    BucketedTable<Post> posts = pan.table(name, Post.class).buckets("bucket", 4).open();
    Post post = new Post("lobby", 7, false, null, Set.of());

    boolean isNew = posts.putIfAbsent(post);
    boolean found = posts.update("lobby", 7).set("seen", true).runIfExists();
    boolean mine = posts.update("lobby", 7).set("owner", "ann").runIf("owner", null);
    posts.update("lobby", 7).set("seen", true).add("reactions", Set.of("like")).run();

    assertThat(List.of(isNew, found, mine)).containsOnly(true);
    assertThat(posts.get("lobby", 7).orElseThrow().owner()).isEqualTo("ann");
  }

  @Test
  void counters() {
    String name = Db.KEYSPACE + ".post_likes";
    String other = Db.KEYSPACE + ".logins";
    UUID postId = UUID.randomUUID();
    List<UUID> postIds = List.of(UUID.randomUUID(), postId);
    long offset = 42;

    Counters likes = pan.counters(name).key("post_id", DataTypes.UUID).open();
    likes.add(1, postId);
    long total = likes.get(postId);
    List<Long> ofPage = likes.getAll(postIds);
    likes.reset(postId);

    likes.from("clicks-7", offset).add(1, postId);

    Counters logins =
        pan.counters(other).key("user", DataTypes.TEXT).expireAfter(Duration.ofHours(1)).open();

    assertThat(List.of(total, likes.get(postId), logins.get("ann"))).containsExactly(1L, 1L, 0L);
    assertThat(ofPage).containsExactly(0L, 1L);
  }
}
