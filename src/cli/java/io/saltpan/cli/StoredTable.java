package io.saltpan.cli;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlIdentifier;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.typesafe.config.ConfigFactory;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.TableBuilder;
import io.saltpan.TableLayout;
import io.saltpan.internal.catalog.LayoutTable;
import io.saltpan.internal.catalog.SchemaSnapshot;
import io.saltpan.internal.counter.CounterTable;
import io.saltpan.internal.counter.WriterTable;
import io.saltpan.internal.cql.ValueText;
import io.saltpan.internal.facade.HandleChecks;
import io.saltpan.internal.inspect.LayoutReader;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.RankingDefinition;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.period.StoredPeriods;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.ServerProbes;
import io.saltpan.internal.schema.TableCreator;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.SaltDefinition;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A table as its stored definition describes it. Reading that and opening the table write nothing.
 */
final class StoredTable implements AutoCloseable {
  final TableName name;
  final Layout layout;
  private final CqlSession session;
  private final LayoutReader reader;
  private final @Nullable String timeColumn;
  private final @Nullable String periodFormat;
  private final Saltpan pan;

  /** The time column and the pattern stand in for what format 1 does not store. */
  StoredTable(
      CqlSession session,
      TableName name,
      @Nullable String timeColumn,
      @Nullable String periodFormat) {
    TableSchema schema = SchemaReader.read(session, name);
    this.session = session;
    this.name = name;
    this.timeColumn = timeColumn;
    this.periodFormat = periodFormat;
    // Opening a table that has no definition would store one, with no buckets.
    this.layout =
        new LayoutTable(session, name)
            .findIfCreated(schema.id())
            .orElseThrow(
                () ->
                    name.refuse(
                        "it has no stored definition. A service has to open it with Saltpan first."));
    this.reader = new LayoutReader(session, schema, layout);
    this.pan = Saltpan.builder(session).config(ConfigFactory.parseString("saltpan {}")).build();
  }

  KeyStructure structure() {
    return reader.structure();
  }

  TableLayout describe() {
    return reader.read();
  }

  Optional<RankingDefinition> ranking() {
    return SchemaSnapshot.read(session, structure().schema(), null).ranking();
  }

  /** What keeps the table from being opened, if anything does. */
  Optional<String> missing() {
    if (!layout.settings().hasPeriods()
        || settings().containsKey("time-column")
        || timeColumn != null) {
      return Optional.empty();
    } else if (layout.format() == Layout.Format.CURRENT) {
      return Optional.of(
          "its stored definition lacks its periods. If a function in its services' code makes them, only they can read or change it. Otherwise give --time-column, or call upgrade() in a service.");
    }
    return Optional.of(
        "it is not yet upgraded, so its stored definition lacks its periods. Give --time-column and any --period-format, or call upgrade() in a service.");
  }

  /** The name of the bucket function, if only the table's services have that. */
  Optional<String> ownFunction() {
    return SaltDefinition.withoutFunction(settings())
        .map(SaltDefinition::function)
        .map(SaltDefinition.NamedFunction::name);
  }

  private Map<String, String> settings() {
    return layout.settings().bucketing();
  }

  /** Opens it with rows that map each column's name to its value. */
  BucketedTable<Map<String, Optional<Object>>> open() {
    BucketedTable<Map<String, Optional<Object>>> table = builder().open();
    // The stored definition has the label of only one time, on which two patterns may agree.
    if (isGivenPeriods() && HandleChecks.samplesWrongPeriod(table)) {
      throw name.refuse(
          "its rows are not in the periods that --time-column and --period-format describe. Give the pattern that its services declare.");
    }
    return table;
  }

  /** Whether its periods come from the options, since the stored definition lacks them. */
  boolean isGivenPeriods() {
    return timeColumn != null
        && layout.settings().hasPeriods()
        && !settings().containsKey("time-column");
  }

  /** The value of a counter, or nothing if this is another kind of table. */
  OptionalLong counter(Object[] key, CallOptions options) {
    // Opening counters would create the table of their writers.
    return CounterTable.isOne(structure().schema())
            && TableCreator.exists(session, WriterTable.definitionIn(name.keyspace()).name())
        ? OptionalLong.of(pan.counters(name.cql()).open().with(options).get(key))
        : OptionalLong.empty();
  }

  TableBuilder<Map<String, Optional<Object>>> builder() {
    Optional<String> missing = missing();
    if (missing.isPresent()) {
      throw Failure.badInput(name + ": " + missing.get());
    }
    TableBuilder<Map<String, Optional<Object>>> builder =
        pan.table(
                name.cql(),
                this::valuesOf,
                (row, statement) -> {
                  throw new UnsupportedOperationException("the command line writes no rows");
                })
            .oneRowPerInstant();
    SaltDefinition salt = SaltDefinition.withoutFunction(settings()).orElse(null);
    if (salt != null) {
      SaltDefinition.NamedFunction function = requireNonNull(salt.function());
      builder.buckets(
          salt.column(),
          salt.range().first(),
          salt.range().last(),
          function.name(),
          function.buckets());
    }
    if (timeColumn != null && isGivenPeriods()) {
      Map<String, String> completed = new HashMap<>(settings());
      if (periodFormat != null) {
        completed.put("period-format", periodFormat);
      }
      builder.timeBuckets(
          structure().period().orElseThrow().cql(), timeColumn, StoredPeriods.parse(completed));
    }
    return builder;
  }

  private Map<String, Optional<Object>> valuesOf(Row row) {
    Map<String, Optional<Object>> values = new LinkedHashMap<>();
    structure()
        .columns()
        .forEach(
            column ->
                values.put(
                    column.name(),
                    Optional.ofNullable(
                        ValueText.valueAt(
                            row, row.firstIndexOf(CqlIdentifier.fromInternal(column.name()))))));
    return values;
  }

  /** Fails if this role may not read another table that exists. */
  void requireReadable(TableName other) {
    Optional<String> refusal =
        SchemaReader.find(session, other, null)
            .flatMap(
                schema ->
                    ServerProbes.refusalToRead(session, schema, ConsistencyLevel.LOCAL_QUORUM));
    if (refusal.isPresent()) {
      throw new SaltpanException("%s cannot be read, since %s.".formatted(other, refusal.get()));
    }
  }

  Object[] key(List<String> typed) {
    return parse("key", structure().key(), typed);
  }

  /** Reads one value for each of some columns. */
  Object[] parse(String what, List<Column> columns, List<String> typed) {
    if (typed.size() != columns.size()) {
      throw name.refuse(
          "the %s is %s, but %d value(s) were given. Give one for each column, in that order."
              .formatted(what, Column.names(columns), typed.size()));
    }
    return IntStream.range(0, typed.size())
        .mapToObj(i -> parse(columns.get(i), typed.get(i)))
        .toArray();
  }

  Object parse(Column column, String typed) {
    // The driver would read a time without an offset in this machine's zone.
    boolean isTime = column.type().equals(DataTypes.TIMESTAMP);
    try {
      return isTime
          ? Times.instant(typed)
          : requireNonNull(new Codecs(name, session.getContext()).parse(column, typed));
    } catch (RuntimeException e) {
      throw name.refuse(
          "'%s' is not a valid %s, which is the type of %s. Write it %s."
              .formatted(
                  typed,
                  column.declared(),
                  column,
                  isTime ? "as " + Times.FORMS : Codecs.formOf(column)));
    }
  }

  @Override
  public void close() {
    pan.close();
  }
}
