package io.saltpan;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A bucketed table whose rows are read in the order of a score that keeps changing. A row is a
 * <em>member</em> of its key's ranking, and members that tie come in clustering order.
 *
 * <pre>{@code
 * Ranking<Product> products =
 *     pan.table("shop.hot_products", Product.class).buckets("bucket", 10).openRanking("sales_count");
 * products.put(product);
 * Page<Product> top = products.query("electronics").first(100);
 * }</pre>
 *
 * <p>Any number of instances may write one member at once, and the latest write timestamp wins. A
 * write that does not go through Saltpan needs a {@link #rebuild}.
 *
 * @param <T> the type of a row
 */
public interface Ranking<T> {

  /** Writes a member, replacing all of its columns. A null or NaN score is refused. */
  void put(T row);

  /** Like {@link #put}, without blocking. */
  CompletionStage<Void> putAsync(T row);

  /** Writes any number of members, as {@link BucketedTable#putAll} does. */
  void putAll(Iterable<? extends T> rows);

  /**
   * Writes each row with a write timestamp of its own, so their order does not matter. A ranking
   * that takes {@linkplain #add adds} refuses this.
   */
  void putAll(Iterable<? extends T> rows, Function<? super T, Instant> timestamp);

  /** Like {@link #putAll(Iterable)}, without blocking. */
  CompletionStage<Void> putAllAsync(Iterable<? extends T> rows);

  /** Like {@link #putAll(Iterable, Function)}, without blocking. */
  CompletionStage<Void> putAllAsync(
      Iterable<? extends T> rows, Function<? super T, Instant> timestamp);

  /**
   * Adds to a member's score, which must be a whole number. The add goes on from the last put, or
   * from zero if there is no such member, and leaves the other columns alone. As with {@link
   * Counters}, an add that returns is counted once, and one that fails at most once.
   *
   * <p>A member that an add creates gets the TTL of the options or the table. Later adds keep a
   * member's time of expiry.
   */
  void add(long amount, Object... primaryKey);

  /** Like {@link #add}, without blocking. */
  CompletionStage<Void> addAsync(long amount, Object... primaryKey);

  /** As {@link Counters#from}. A member knows its events as repeats after a put or a delete too. */
  Counters.SourceEvent from(String source, long position);

  /**
   * Starts a change to some columns of a member. Setting the score acts as a put does, and other
   * columns do not disturb adds. Conditions and changes to single elements are refused.
   */
  Update update(Object... primaryKey);

  /** Reads the member with this primary key. */
  Optional<T> get(Object... primaryKey);

  /** Like {@link #get}, without blocking. */
  CompletionStage<Optional<T>> getAsync(Object... primaryKey);

  /** Deletes the member with this primary key, if there is one. */
  void delete(Object... primaryKey);

  /** Like {@link #delete}, without blocking. */
  CompletionStage<Void> deleteAsync(Object... primaryKey);

  /** Selects the members of a key, best first. */
  Standings<T> query(Object... key);

  /**
   * The rank of the member with this primary key: one more than the number of members whose scores
   * are strictly better, so members that tie share a rank. Empty if there is no such member, or it
   * has no score.
   *
   * <p>A rank beyond the first few hundred takes a scan of the key's scores, in steps that each
   * have a deadline of their own. With {@code cacheFor}, one scan serves all callers, each of whom
   * gets the rank of the member's present score among the others' cached ones.
   */
  OptionalLong rankOf(Object... primaryKey);

  /** Like {@link #rankOf}, without blocking. */
  CompletionStage<OptionalLong> rankOfAsync(Object... primaryKey);

  /**
   * Reads the member with this primary key and up to {@code n} members on each side of it, best
   * first. The page has a previous or next cursor for {@link #query} if more members lie that way.
   * It is empty if there is no such member, or it has no score.
   *
   * @param n 0 to 50,000
   */
  Page<T> around(int n, Object... primaryKey);

  /** Like {@link #around}, without blocking. */
  CompletionStage<Page<T>> aroundAsync(int n, Object... primaryKey);

  /** Selects the members of every key, in no order of score. */
  Scan<T> scan();

  /**
   * Describes a pass that ranks every row of the table. A table that had rows when its ranking was
   * first opened needs one before it can be queried.
   */
  Job rebuild();

  /** As {@link BucketedTable#layout}. */
  TableLayout layout();

  /** As {@link BucketedTable#locate}. */
  RowLocation locate(Object... primaryKey);

  /** As {@link BucketedTable#inspect}. */
  Inspection inspect(Object... key);

  /** As {@link BucketedTable#hotKeys}. */
  List<HotKey> hotKeys();

  /** As {@link BucketedTable#pauseAutoResize}. */
  void pauseAutoResize();

  /** As {@link BucketedTable#resumeAutoResize}. */
  void resumeAutoResize();

  /** As {@link BucketedTable#resize}. Old write timestamps stay accepted. */
  Resize resize(int buckets);

  /** As {@link BucketedTable#resizeAsConfigured}. */
  Resize resizeAsConfigured();

  /** As {@link BucketedTable#pendingResize}. */
  Optional<Resize> pendingResize();

  /** As {@link BucketedTable#upgrade}. */
  void upgrade();

  /** A view of this ranking whose calls use the given options in place of its own. */
  Ranking<T> with(CallOptions options);

  /**
   * An immutable selection of a key's members, best first. A page is sorted and holds no member
   * twice. It can lack only a member that is being written while it is read.
   *
   * @param <T> the type of a row
   */
  interface Standings<T> {
    /**
     * Keeps the members that rank below a cursor, which must come from this ranking and key.
     *
     * @throws InvalidCursorException here if it is damaged, or when the query runs if it is foreign
     */
    Standings<T> after(String cursor);

    /**
     * Keeps the members that rank above a cursor; {@link #first} then gives those nearest to it,
     * still best first. It cannot be combined with {@link #after}.
     *
     * @throws InvalidCursorException as {@link #after} does
     */
    Standings<T> before(String cursor);

    /** Reads a page of at most {@code k} members, 1 to 100,000. */
    Page<T> first(int k);

    /** Like {@link #first}, without blocking. */
    CompletionStage<Page<T>> firstAsync(int k);

    /**
     * Reads all the members in bounded memory, a page at a time as they are consumed. As in paging,
     * one whose score changes meanwhile may be seen twice or not at all. Closing it stops the
     * fetching.
     */
    Stream<T> stream();

    /** As {@link #stream}, without blocking: see {@link Query#publisher}. */
    Flow.Publisher<T> publisher();

    /**
     * Counts the members in steps, each with a deadline of its own. A row without a score is not
     * counted.
     */
    long count();

    /** Like {@link #count}, without blocking. */
    CompletionStage<Long> countAsync();

    /**
     * Deletes all the key's rows, with one tombstone per partition. This is not atomic, and is
     * refused after {@link #after} or {@link #before}.
     */
    void deleteAll();

    /** Like {@link #deleteAll}, without blocking. */
    CompletionStage<Void> deleteAllAsync();
  }
}
