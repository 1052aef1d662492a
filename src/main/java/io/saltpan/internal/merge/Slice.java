package io.saltpan.internal.merge;

import io.saltpan.internal.schema.Column;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Some rows of a partition: fixed values for the leading clustering columns, and a range on the
 * next. Bounds are by value, whatever the column's direction. One row is a slice that fixes all.
 */
public record Slice(List<ByteBuffer> fixed, @Nullable Bound lower, @Nullable Bound upper) {
  public static final Slice ALL = of(List.of());

  /** One end of a range. */
  public record Bound(ByteBuffer value, boolean inclusive) {}

  public static Slice of(List<ByteBuffer> fixed) {
    return new Slice(fixed, null, null);
  }

  /** Where a clustering key lies in {@code order}: before this slice (-1), in it (0) or past it. */
  public int locate(List<ByteBuffer> clustering, RowOrder order) {
    int column = fixed.size();
    for (int i = 0; i < column; i++) {
      int side = order.compare(i, clustering.get(i), fixed.get(i));
      if (side != 0) {
        return Integer.signum(side);
      }
    }
    if (lower == null && upper == null) {
      return 0;
    }
    Bound value = new Bound(clustering.get(column), true);
    if (isEmpty(start(order), value, column, order)) {
      return -1;
    }
    return isEmpty(value, end(order), column, order) ? 1 : 0;
  }

  /** Whether a row could be in both slices. */
  public boolean overlaps(Slice other, RowOrder order) {
    if (other.fixed.size() < fixed.size()) {
      return other.overlaps(this, order);
    }
    int column = fixed.size();
    if (other.fixed.size() > column) {
      return locate(other.fixed, order) == 0;
    }
    return of(fixed).locate(other.fixed, order) == 0
        && !isEmpty(start(order), other.end(order), column, order)
        && !isEmpty(other.start(order), end(order), column, order);
  }

  /** The bound that a read in {@code order} meets first. */
  private @Nullable Bound start(RowOrder order) {
    return isDescending(order) ? upper : lower;
  }

  private @Nullable Bound end(RowOrder order) {
    return isDescending(order) ? lower : upper;
  }

  /** This slice, open at the side where a read in {@code order} starts. */
  public Slice withoutStart(RowOrder order) {
    return isDescending(order) ? new Slice(fixed, lower, null) : new Slice(fixed, null, upper);
  }

  /** This slice, starting at a bound in {@code order}. */
  public Slice startingAt(Bound start, RowOrder order) {
    return order.descending(fixed.size())
        ? new Slice(fixed, lower, start)
        : new Slice(fixed, start, upper);
  }

  /** This slice, ending at a bound in {@code order}. */
  public Slice endingAt(Bound end, RowOrder order) {
    return order.descending(fixed.size())
        ? new Slice(fixed, end, upper)
        : new Slice(fixed, lower, end);
  }

  private boolean isDescending(RowOrder order) {
    return (lower != null || upper != null) && order.descending(fixed.size());
  }

  private static boolean isEmpty(
      @Nullable Bound start, @Nullable Bound end, int column, RowOrder order) {
    if (start == null || end == null) {
      return false;
    }
    int side = order.compare(column, start.value(), end.value());
    return side > 0 || (side == 0 && !(start.inclusive() && end.inclusive()));
  }

  /** The conditions that bind {@link #values}, each starting with {@code AND}. */
  public String cql(List<Column> clustering) {
    StringBuilder cql = new StringBuilder();
    for (int i = 0; i < fixed.size(); i++) {
      cql.append(" AND ").append(clustering.get(i).cql()).append(" = ?");
    }
    if (lower != null) {
      cql.append(" AND ").append(clustering.get(fixed.size()).cql());
      cql.append(lower.inclusive() ? " >= ?" : " > ?");
    }
    if (upper != null) {
      cql.append(" AND ").append(clustering.get(fixed.size()).cql());
      cql.append(upper.inclusive() ? " <= ?" : " < ?");
    }
    return cql.toString();
  }

  public List<ByteBuffer> values() {
    List<ByteBuffer> values = new ArrayList<>(fixed);
    if (lower != null) {
      values.add(lower.value());
    }
    if (upper != null) {
      values.add(upper.value());
    }
    return values;
  }
}
