package io.saltpan.demo;

import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.Counters;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Counts the likes of one post that everybody likes at once, and of a stream that is delivered
 * twice.
 */
final class ViralPost {
  private static final int WAVES = 20;
  private static final int LIKES_PER_WAVE = 1000;
  private static final int CLICKS = 50;

  private ViralPost() {}

  static void run(Stage stage) {
    stage.screen.heading("The likes of a viral post");
    Counters likes = stage.pan.counters("post_likes").key("post_id", DataTypes.UUID).open();
    UUID post = Sample.id();

    for (int wave = 0; wave < WAVES; wave++) {
      CompletableFuture.allOf(
              Stream.generate(() -> likes.addAsync(1, post).toCompletableFuture())
                  .limit(LIKES_PER_WAVE)
                  .toArray(CompletableFuture<?>[]::new))
          .join();
    }
    stage.screen.say(
        "%,d likes, %,d at a time, count as %,d.",
        WAVES * LIKES_PER_WAVE, LIKES_PER_WAVE, likes.get(post));

    for (int delivery = 0; delivery < 2; delivery++) {
      for (int offset = 0; offset < CLICKS; offset++) {
        likes.from("clicks-7", offset).add(1, post);
      }
    }
    stage.screen.say(
        "%d more from a stream, delivered twice, make it %,d.", CLICKS, likes.get(post));
    stage.screen.gap();
    stage.expect("The likes", likes.get(post), WAVES * LIKES_PER_WAVE + CLICKS);
  }
}
