package io.saltpan.demo;

import io.saltpan.BucketedTable;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;

/**
 * Nearly every user is 'active', so that key is spread by user id. The status is in the primary
 * key, so a ban is a delete and a put, and a logged batch keeps the two together.
 */
final class BanUser {
  record User(String status, UUID userId, String name) {}

  private BanUser() {}

  static void run(Stage stage) {
    stage.screen.heading("A user moves from 'active' to 'banned', in a logged batch");
    stage.create(
        """
        CREATE TABLE users_by_status (
          status text, bucket int, user_id uuid, name text,
          PRIMARY KEY ((status, bucket), user_id)
        )
        """);
    BucketedTable<User> users =
        stage
            .pan
            .table("users_by_status", User.class)
            .buckets("bucket", 1)
            .bucketsFor(8, "active")
            .spreadBy("user_id")
            .open();
    UnsaltedTable<User> twin =
        new UnsaltedTable<>(
            stage.session,
            "users_by_status",
            User.class,
            "(status text, user_id uuid, name text, PRIMARY KEY (status, user_id))");

    List<User> active =
        IntStream.range(0, 5_000)
            .mapToObj(i -> new User("active", Sample.id(), "user-" + i))
            .toList();
    stage.screen.writing(
        active,
        rows -> {
          users.putAll(rows);
          twin.putAll(rows);
        });
    stage.screen.block(users.inspect("active"));

    User user = active.get(1234);
    User banned = new User("banned", user.userId(), user.name());
    count(stage, users, "Before");
    stage.pan.batch().delete(users, "active", user.userId()).put(users, banned).run();
    count(stage, users, "After banning " + user.name());
    stage.screen.gap();

    twin.delete("status = 'active' AND user_id = ?", user.userId());
    twin.put(banned);
    for (String status : List.of("active", "banned")) {
      stage.compare(
          "The " + status + " users",
          users.query(status).stream().toList(),
          twin.select("status = ?", status));
    }
  }

  private static void count(Stage stage, BucketedTable<User> users, String when) {
    stage.screen.say(
        "%s: %,d active, %,d banned.",
        when, users.query("active").count(), users.query("banned").count());
  }
}
