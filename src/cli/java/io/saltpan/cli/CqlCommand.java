package io.saltpan.cli;

import com.datastax.oss.driver.api.core.CqlIdentifier;
import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.internal.autoresize.LoadTable;
import io.saltpan.internal.catalog.LayoutTable;
import io.saltpan.internal.catalog.Note;
import io.saltpan.internal.catalog.SchemaSnapshot;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.counter.CounterTable;
import io.saltpan.internal.counter.WriterTable;
import io.saltpan.internal.index.IndexTable;
import io.saltpan.internal.layout.RankingDefinition;
import io.saltpan.internal.ranking.AddsTable;
import io.saltpan.internal.ranking.SideTableSchema;
import io.saltpan.internal.resize.UndeliveredWrites;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.OwnTable;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.TableCreator;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Prints what an administrator has to create and grant, for a role that may not create tables. */
@Command(
    name = "cql",
    sortOptions = false,
    abbreviateSynopsis = true,
    description =
        "Prints the tables and grants that a role needs in order to use a table. It covers what the table already uses, and what the options add.",
    footer = {
      "",
      "Examples:",
      "  cql shop.products --role shop --ranking sales --adds",
      "  cql logs.by_severity --role oncall --read-only"
    })
final class CqlCommand extends ClusterCommand {
  @Parameters(
      index = "0",
      paramLabel = "KEYSPACE.TABLE",
      description = "It must exist, but need not have been opened.")
  String table;

  @Option(
      names = "--role",
      paramLabel = "ROLE",
      required = true,
      description = "Who gets the grants.")
  String role;

  @Option(names = "--read-only", description = "Grants only SELECT.")
  boolean readOnly;

  @Option(names = "--ranking", paramLabel = "COLUMN", description = "It is ranked by this column.")
  @Nullable String ranking;

  @Option(names = "--lowest-first", description = "With --ranking.")
  boolean lowestFirst;

  @Option(names = "--adds", description = "Its ranking takes adds.")
  boolean adds;

  @Option(names = "--period-index", description = "It has a period index.")
  boolean periodIndex;

  @Option(names = "--auto-resize", description = "It uses autoResize.")
  boolean autoResize;

  @Override
  List<String> keyspaces() {
    return List.of(TableCommand.parseName(table).keyspace());
  }

  @Override
  void run(CqlSession session) {
    TableSchema schema = SchemaReader.read(session, TableCommand.parseName(table));
    List<OwnTable> own = ownTables(session, schema);
    List<String> statements = new ArrayList<>();
    own.forEach(each -> statements.add(each.createCql() + ";"));
    String grantee = CqlIdentifier.fromInternal(role).asCql(false);
    for (TableName name :
        KeyStructure.concat(List.of(schema.name()), own.stream().map(OwnTable::name).toList())) {
      for (String permission : readOnly ? List.of("SELECT") : List.of("SELECT", "MODIFY")) {
        statements.add("GRANT %s ON %s TO %s;".formatted(permission, name.cql(), grantee));
      }
    }
    if (!readOnly && hasNote(session, schema.name(), Note.LOGGED_BATCHES)) {
      UndeliveredWrites.grants()
          .lines()
          .forEach(grant -> statements.add(grant.replace("<role>", grantee)));
    }
    print(json ? statements : String.join(System.lineSeparator(), statements));
  }

  private List<OwnTable> ownTables(CqlSession session, TableSchema schema) {
    String keyspace = schema.name().keyspace();
    SchemaSnapshot present = SchemaSnapshot.read(session, schema, null);
    Optional<RankingDefinition> ranked =
        ranking == null
            ? present.ranking()
            : Optional.of(new RankingDefinition(schema.column(ranking).name(), lowestFirst));
    if (ranked.isEmpty() && (adds || lowestFirst)) {
      throw schema.refuse("it has no ranking yet. Add --ranking with its score column.");
    }
    KeyStructure structure = KeyStructure.of(schema, Optional.empty(), Optional.empty());
    List<OwnTable> own = new ArrayList<>(List.of(LayoutTable.definitionIn(keyspace)));
    ranked.ifPresent(
        by ->
            own.add(
                new SideTableSchema(structure, schema.column(by.column()), by.lowestFirst())
                    .definition()));
    if (adds || present.takesAdds()) {
      own.add(AddsTable.definitionFor(schema));
    }
    if (adds || present.takesAdds() || CounterTable.isOne(schema)) {
      own.add(WriterTable.definitionIn(keyspace));
    }
    Predicate<OwnTable> exists = each -> TableCreator.exists(session, each.name());
    Optional.of(new IndexTable(schema).definition())
        .filter(exists.or(unused -> periodIndex))
        .ifPresent(own::add);
    Optional.of(LoadTable.definitionIn(keyspace))
        .filter(exists.or(unused -> autoResize))
        .ifPresent(own::add);
    return own;
  }

  /** False if this role may not look, since the command is meant for one that lacks grants. */
  private static boolean hasNote(CqlSession session, TableName name, Note note) {
    return Futures.await(
        new LayoutTable(session, name)
            .readFromQuorum()
            .handle((notes, error) -> error == null && note.untilIn(notes).isPresent()));
  }
}
