package io.saltpan.cli;

import com.datastax.oss.driver.api.core.DefaultConsistencyLevel;
import io.saltpan.CallOptions;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.internal.cql.ValueText;
import io.saltpan.internal.schema.Column;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Prints one page of a key's rows. */
@Command(
    name = "query",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = "Shows a page of a key's rows in clustering order; with --json, as JSON Lines.",
    footer = {
      "",
      "Examples:",
      "  query logs.by_severity ERROR --last 1h --limit 50",
      "  query shop.orders 42 --gte placed=2026-01-31 --json"
    })
final class QueryCommand extends TableCommand {
  private static final String BOUND = "COLUMN=VALUE";

  @Parameters(
      index = "1..*",
      paramLabel = "KEY",
      description = "One value for each of the key's columns.")
  List<String> key = new ArrayList<>();

  @Option(names = "--limit", paramLabel = "N", description = "The most rows, 20 by default.")
  int limit = 20;

  @Option(
      names = "--last",
      paramLabel = "DURATION",
      description = "Only rows dated within this time, such as 1h or 7d.")
  @Nullable String last;

  @Option(
      names = "--eq",
      paramLabel = BOUND,
      description = "Restricts a clustering column, as do the next four.")
  Map<String, String> equal = new LinkedHashMap<>();

  @Option(names = "--gt", paramLabel = BOUND)
  Map<String, String> above = new LinkedHashMap<>();

  @Option(names = "--gte", paramLabel = BOUND)
  Map<String, String> from = new LinkedHashMap<>();

  @Option(names = "--lt", paramLabel = BOUND)
  Map<String, String> below = new LinkedHashMap<>();

  @Option(names = "--lte", paramLabel = BOUND)
  Map<String, String> upTo = new LinkedHashMap<>();

  @Option(names = "--reversed", description = "In the opposite order.")
  boolean reversed;

  @Option(
      names = "--after",
      paramLabel = "CURSOR",
      description = "Goes on from the page that printed this.")
  @Nullable String after;

  @Option(
      names = "--consistency",
      paramLabel = "LEVEL",
      description = "By default the driver's, LOCAL_ONE.")
  @Nullable DefaultConsistencyLevel consistency;

  /** One of the methods of {@link Query} that restrict a column. */
  private interface Restriction<T> {
    Query<T> apply(Query<T> query, String column, Object value);
  }

  @Override
  void run(StoredTable stored) {
    Object[] values = stored.key(key);
    CallOptions options =
        consistency == null ? CallOptions.none() : CallOptions.none().withConsistency(consistency);
    OptionalLong counter = stored.counter(values, options);
    if (counter.isPresent()) {
      // Its rows are slots, which mean nothing to a reader.
      print(json ? Map.of("count", counter.getAsLong()) : counter.getAsLong());
      return;
    }
    Page<Map<String, Optional<Object>>> page =
        restricted(stored.open().with(options).query(values), stored).first(limit);
    if (json) {
      page.items().forEach(this::print);
    } else {
      terminal()
          .printTable(
              stored.structure().columns().stream()
                  .map(column -> ValueText.escape(column.name()))
                  .toList(),
              page.items().stream()
                  .map(
                      row ->
                          row.values().stream()
                              .map(value -> ValueText.of(value.orElse(null)))
                              .toList())
                  .toList());
    }
    terminal()
        .err()
        .printf(
            "%d row(s).%s%n",
            page.items().size(),
            page.nextCursor().map(cursor -> " For more, add --after=" + cursor).orElse(""));
  }

  private <T> Query<T> restricted(Query<T> all, StoredTable stored) {
    Query<T> query = restricted(all, equal, Query::eq, stored);
    query = restricted(query, above, Query::gt, stored);
    query = restricted(query, from, Query::gte, stored);
    query = restricted(query, below, Query::lt, stored);
    query = restricted(query, upTo, Query::lte, stored);
    query = last == null ? query : query.last(Times.duration("--last", last));
    query = reversed ? query.reversed() : query;
    return after == null ? query : query.after(after);
  }

  private static <T> Query<T> restricted(
      Query<T> all, Map<String, String> bounds, Restriction<T> restriction, StoredTable stored) {
    Query<T> query = all;
    for (Map.Entry<String, String> bound : bounds.entrySet()) {
      Column column = stored.structure().schema().column(bound.getKey());
      // A timeuuid may be bounded by a time, which has the year first.
      boolean isTime = column.isTime() && bound.getValue().matches("\\d{4}-.*");
      Object value =
          isTime
              ? Times.instant(bound.getKey(), bound.getValue())
              : stored.parse(column, bound.getValue());
      query = restriction.apply(query, column.cql(), value);
    }
    return query;
  }
}
