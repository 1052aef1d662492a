package io.saltpan.cli;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.servererrors.UnauthorizedException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.LayoutTable;
import io.saltpan.internal.cql.ValueText;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.ServerRefusal;
import io.saltpan.internal.schema.TableName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** Lists the tables that have a stored definition. */
@Command(
    name = "tables",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = "Lists the tables that Saltpan has opened.",
    footer = {"", "Example:", "  tables logs"})
final class TablesCommand extends ClusterCommand {
  /** The buckets are those of keys that have no count of their own, in the latest period. */
  record ListedTable(
      String table,
      int format,
      int buckets,
      int keysWithOwnCount,
      Optional<String> period,
      Optional<String> resize) {}

  @Parameters(arity = "0..1", paramLabel = "KEYSPACE", description = "By default, all.")
  @Nullable String keyspace;

  @Override
  List<String> keyspaces() {
    return keyspace == null ? List.of() : List.of(TableName.unquote(keyspace));
  }

  @Override
  void run(CqlSession session) {
    List<String> all =
        session
            .execute("SELECT keyspace_name FROM system_schema.keyspaces")
            .map(row -> requireNonNull(row.getString(0)))
            .all();
    if (!all.containsAll(keyspaces())) {
      throw Failure.badInput("there is no keyspace %s.".formatted(keyspace));
    }
    List<ListedTable> tables = new ArrayList<>();
    for (String each : keyspace == null ? all : keyspaces()) {
      try {
        LayoutTable.tablesIn(session, each)
            .forEach(name -> describeIfReadable(session, name).ifPresent(tables::add));
      } catch (UnauthorizedException e) {
        String problem =
            "%s cannot be listed.%s".formatted(each, ServerRefusal.explainMissingGrant(e));
        if (keyspace != null) {
          throw new Failure(Failure.FAILED, problem);
        }
        terminal().err().println(problem);
      }
    }
    tables.sort(Comparator.comparing(ListedTable::table));
    if (json) {
      print(tables);
    } else {
      terminal()
          .printTable(
              List.of("table", "format", "buckets", "keys with their own", "period", "resize"),
              tables.stream()
                  .map(
                      table ->
                          Stream.of(
                                  table.table(),
                                  table.format(),
                                  table.buckets(),
                                  table.keysWithOwnCount(),
                                  table.period().orElse(""),
                                  table.resize().orElse(""))
                              .map(ValueText::of)
                              .toList())
                  .toList());
    }
  }

  /** A definition that is damaged, or from a later version, must not hide the other tables. */
  private Optional<ListedTable> describeIfReadable(CqlSession session, TableName name) {
    try {
      return describe(session, name);
    } catch (SaltpanException e) {
      if (e.getCause() != null) {
        throw e;
      }
      terminal().err().println(ValueText.escape("Not listed: " + e.getMessage()));
      return Optional.empty();
    }
  }

  /** Empty for a table that was dropped, whose definition stays behind. */
  private static Optional<ListedTable> describe(CqlSession session, TableName name) {
    return SchemaReader.find(session, name, null)
        .flatMap(schema -> new LayoutTable(session, name).findIfCreated(schema.id()))
        .map(
            layout ->
                new ListedTable(
                    name.toString(),
                    layout.format() == Layout.Format.FIRST ? 1 : 2,
                    layout.reading().usual().last().count(),
                    layout.reading().keys().size(),
                    Optional.ofNullable(layout.settings().bucketing().get("period")),
                    Optional.ofNullable(layout.resize())
                        .map(resize -> resize.shownPhase().label())));
  }
}
