package io.saltpan.internal.write;

import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.table.Table;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/**
 * Keeps a write to a ranked table from missing that the table has begun to take adds.
 *
 * <p>From then on a write needs a quorum and the check for {@link LateWrites}. An instance learns
 * of it from the schema, which shows the table of adds. So a write that was made without them is
 * acknowledged only if a check of the schema, which began at most {@link #CHECK_VALID} before the
 * write's answer, has found no such table. In turn, an instance makes its first add only {@link
 * #WAIT} after it has found that table on every node.
 */
public final class FirstAdds {
  private static final Duration CHECK_VALID = Duration.ofMillis(200);

  /** A little longer, since a node changes its schema version just after its schema. */
  public static final Duration WAIT = CHECK_VALID.plusMillis(50);

  private FirstAdds() {}

  static boolean haveBegun(Table table) {
    return table.catalog().schema().snapshot().takesAdds();
  }

  /** Runs an operation, and once more if one of its tables has begun to take adds meanwhile. */
  static CompletableFuture<Void> run(WriteOperation operation, List<Write> writes, Call call) {
    List<Table> known = tablesOf(writes, FirstAdds::haveBegun);
    return Futures.start(operation::run)
        .thenCompose(
            unused -> {
              List<Table> open =
                  tablesOf(
                      writes, table -> table.layout().ranking() != null && !known.contains(table));
              return open.isEmpty()
                  ? Futures.done()
                  : checkSchemas(open, call)
                      .thenCompose(
                          checked ->
                              open.stream().anyMatch(FirstAdds::haveBegun)
                                  ? operation.run()
                                  : Futures.done());
            });
  }

  /**
   * Fails the part of a {@code putAll} whose rows have timestamps of their own, if their table has
   * begun to take adds since the call was accepted.
   */
  static void refuseOwnTimestamps(List<Write> window, boolean sent) {
    for (Write write : window) {
      if (write.ownTimestamp() != Write.NO_TIMESTAMP && haveBegun(write.table())) {
        throw new SaltpanException(
            write.table().name()
                + ": its ranking has begun to take adds, and a put with a timestamp of your own could lose some. Leave the timestamps out.",
            null,
            sent);
      }
    }
  }

  private static CompletableFuture<Void> checkSchemas(List<Table> tables, Call call) {
    return CompletableFuture.allOf(
        tables.stream()
            .map(table -> checkSchema(table, call))
            .toArray(CompletableFuture<?>[]::new));
  }

  private static CompletableFuture<?> checkSchema(Table table, Call call) {
    return call.awaitShared(
        table
            .catalog()
            .schema()
            .checkIfOlderThan(CHECK_VALID)
            .exceptionally(
                wrapped -> {
                  Throwable error = Futures.unwrap(wrapped);
                  throw new SaltpanException(
                      "%s: the write was sent, but no node tells whether its ranking has begun to take adds (%s). Write it again."
                          .formatted(table.name(), error.getMessage()),
                      error,
                      true);
                }),
        "the schema");
  }

  private static List<Table> tablesOf(List<Write> writes, Predicate<Table> wanted) {
    List<Table> tables = new ArrayList<>(0);
    for (Write write : writes) {
      if (wanted.test(write.table()) && !tables.contains(write.table())) {
        tables.add(write.table());
      }
    }
    return tables;
  }
}
