package io.saltpan.internal.read;

import io.saltpan.internal.cql.TimeValues;
import io.saltpan.internal.cql.ValueOrder;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A query's conditions on its clustering columns, as they were given, in any order. */
public record Restrictions(List<Restriction> all) {
  public static final Restrictions NONE = new Restrictions(List.of());

  /** One condition, on the clustering column with this index. */
  public sealed interface Restriction {
    int column();
  }

  /** The column has this value. */
  public record Equal(int column, ByteBuffer value) implements Restriction {}

  /** The column is bounded on one side. */
  public record Inequality(int column, boolean lower, Slice.Bound bound) implements Restriction {}

  /** The column's time is recent. It stays a duration, so that reads are equal as time passes. */
  public record Last(int column, Duration duration) implements Restriction {}

  public Restrictions and(Restriction restriction) {
    return new Restrictions(KeyStructure.concat(all, List.of(restriction)));
  }

  /** The rows that the conditions select now, if they follow Cassandra's rule. */
  public Slice slice(Table table) {
    List<Column> columns = table.structure().clustering();
    List<Restriction> sorted = new ArrayList<>(all);
    sorted.sort(Comparator.comparingInt(Restriction::column));
    List<ByteBuffer> fixed = new ArrayList<>();
    Slice.Bound lower = null;
    Slice.Bound upper = null;
    for (Restriction restriction : sorted) {
      Column column = columns.get(restriction.column());
      boolean ranged = lower != null || upper != null;
      if (restriction.column() > fixed.size()) {
        throw skipped(table, column, columns.get(fixed.size()), ranged);
      }
      if (restriction.column() < fixed.size() || (ranged && restriction instanceof Equal)) {
        throw table.name().refuse(column + " has an eq and another restriction. Keep one.");
      }
      if (restriction instanceof Equal equal) {
        fixed.add(equal.value());
      } else if (restriction instanceof Last last) {
        long since = table.timeline().now() - TimeValues.millis(last.duration());
        lower =
            narrower(column, lower, new Slice.Bound(TimeValues.startOf(column, since), true), 1);
      } else if (restriction instanceof Inequality limit && limit.lower()) {
        lower = narrower(column, lower, limit.bound(), 1);
      } else if (restriction instanceof Inequality limit) {
        upper = narrower(column, upper, limit.bound(), -1);
      }
    }
    return new Slice(fixed, lower, upper);
  }

  private static Slice.Bound narrower(
      Column column, Slice.@Nullable Bound old, Slice.Bound bound, int inward) {
    if (old == null) {
      return bound;
    }
    int order = inward * ValueOrder.of(column.type()).compare(bound.value(), old.value());
    return order > 0 || (order == 0 && !bound.inclusive()) ? bound : old;
  }

  private static IllegalArgumentException skipped(
      Table table, Column column, Column earlier, boolean ranged) {
    String problem =
        ranged
            ? "cannot restrict %1$s after a range on %2$s, which comes before it in the clustering key. Use eq(\"%2$s\", …) for that range."
            : "cannot restrict %1$s without %2$s, which comes before it in the clustering key. Add eq(\"%2$s\", …) first.";
    return table.name().refuse(problem.formatted(column.name(), earlier.name()));
  }
}
