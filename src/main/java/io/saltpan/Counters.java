package io.saltpan;

import java.util.List;
import java.util.concurrent.CompletionStage;

/**
 * Counters that are exact. An add that returns is counted once, and one that fails at most once,
 * through retries, lost replies, pauses and restarts. A counter that was never added to is zero.
 *
 * <pre>{@code
 * Counters likes = pan.counters("social.post_likes").key("post_id", DataTypes.UUID).open();
 * likes.add(1, postId);
 * long total = likes.get(postId);
 * }</pre>
 *
 * <p>Varargs are always one complete key. Adds and resets are made at {@code LOCAL_QUORUM} or
 * above. So are reads, unless the options say otherwise. Such a read includes every add that has
 * returned in its data centre, unless the cache answers it.
 */
public interface Counters {
  /** Adds an amount, which may be negative. Concurrent adds to one counter share their requests. */
  void add(long amount, Object... key);

  /** Like {@link #add}, without blocking. */
  CompletionStage<Void> addAsync(long amount, Object... key);

  /** Reads a counter. It fails if the sum does not fit a {@code long}. */
  long get(Object... key);

  /** Like {@link #get}, without blocking. */
  CompletionStage<Long> getAsync(Object... key);

  /**
   * Reads up to 10,000 counters, and gives their values in the same order. Where the key has
   * several columns, each key is a {@link List} of their values.
   */
  List<Long> getAll(List<?> keys);

  /** Like {@link #getAll}, without blocking. */
  CompletionStage<List<Long>> getAllAsync(List<?> keys);

  /** Sets a counter to zero. Events that it has counted stay known as repeats. */
  void reset(Object... key);

  /** Like {@link #reset}, without blocking. */
  CompletionStage<Void> resetAsync(Object... key);

  /**
   * Names an event by its place in a stream, such as a Kafka partition and an offset, so that it
   * counts once however often it is delivered.
   *
   * @param position zero or more. A source's events must be added in the order of their positions,
   *     and each with the same amount whenever it is sent.
   */
  SourceEvent from(String source, long position);

  /** A view of these counters whose calls use the given options in place of their own. */
  Counters with(CallOptions options);

  /** One event of a source. It may add to any number of counters or members, once to each. */
  interface SourceEvent {
    /**
     * Adds an amount, unless the counter has seen this position of the source or a later one. After
     * a failure, the source's later adds to this counter are refused until this one is sent again.
     */
    void add(long amount, Object... key);

    /** Like {@link #add}, without blocking. */
    CompletionStage<Void> addAsync(long amount, Object... key);
  }
}
