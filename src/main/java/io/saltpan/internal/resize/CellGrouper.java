package io.saltpan.internal.resize;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.ListType;
import com.datastax.oss.driver.api.core.type.MapType;
import com.datastax.oss.driver.api.core.type.SetType;
import io.saltpan.internal.cql.CompositeValues;
import io.saltpan.internal.cql.Unset;
import io.saltpan.internal.job.CopyRefusedException;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableName;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Sorts the live cells of a row from {@link CellCopier#sourceOf} into groups that one statement can
 * write.
 *
 * @param targets the copied columns, whose selectors in a row begin at {@code first}
 * @param wholeUntil see {@link CopyDestination#replacesCollectionsUntil}
 */
record CellGrouper(TableName source, List<Column> targets, int first, long wholeUntil) {

  /**
   * Cells that were written together.
   *
   * @param ttl the seconds that they have left, or zero if they do not expire
   * @param values for the copied columns; those of other groups are unset
   * @param adds whether the one value is some elements of a set or map, and not all of it
   */
  record CellGroup(long timestamp, int ttl, List<@Nullable ByteBuffer> values, boolean adds) {}

  private record CellTimes(long timestamp, int ttl) {}

  List<CellGroup> of(Row row) {
    List<CellGroup> groups = new ArrayList<>(1);
    for (int i = 0; i < targets.size(); i++) {
      int at = first + 3 * i;
      ByteBuffer value = row.getBytesUnsafe(at);
      if (value == null) {
        continue;
      }
      if (row.getType(at + 1) instanceof ListType) {
        addElements(row, i, value, groups);
      } else {
        CellTimes cellTimes =
            new CellTimes(requireNonNull(row.get(at + 1, Long.class)), row.getInt(at + 2));
        group(cellTimes, false, groups).values().set(i, value);
      }
    }
    return groups;
  }

  /** A collection or UDT that is not frozen has a write time and a TTL for each element. */
  private void addElements(Row row, int index, ByteBuffer value, List<CellGroup> groups) {
    int at = first + 3 * index;
    List<@Nullable Long> times = requireNonNull(row.getList(at + 1, Long.class));
    List<@Nullable Integer> ttls = requireNonNull(row.getList(at + 2, Integer.class));
    Map<CellTimes, List<Integer>> byTimes = new LinkedHashMap<>();
    for (int i = 0; i < times.size(); i++) {
      if (times.get(i) != null) {
        int ttl = i < ttls.size() ? requireNonNullElse(ttls.get(i), 0) : 0;
        byTimes
            .computeIfAbsent(new CellTimes(times.get(i), ttl), unused -> new ArrayList<>())
            .add(i);
      }
    }
    Column column = targets.get(index);
    DataType type = column.type();
    boolean hasElements =
        !column.isFrozen() && (type instanceof SetType || type instanceof MapType);
    if (byTimes.size() == 1) {
      CellTimes only = byTimes.keySet().iterator().next();
      group(only, hasElements && only.timestamp() > wholeUntil, groups).values().set(index, value);
      return;
    }
    if (!hasElements) {
      throw new CopyRefusedException(
          source,
          "in some row, the parts of %s were written at different times, which a copy cannot keep. Write that value again as a whole."
              .formatted(column));
    }
    List<@Nullable ByteBuffer> parts = CompositeValues.split(type, value);
    int width = type instanceof MapType ? 2 : 1;
    byTimes.forEach(
        (cellTimes, elements) -> {
          List<@Nullable ByteBuffer> some = new ArrayList<>();
          elements.forEach(i -> some.addAll(parts.subList(i * width, (i + 1) * width)));
          group(cellTimes, true, groups).values().set(index, CompositeValues.join(type, some));
        });
  }

  private CellGroup group(CellTimes cellTimes, boolean adds, List<CellGroup> groups) {
    for (CellGroup group : groups) {
      if (!adds
          && !group.adds()
          && cellTimes.equals(new CellTimes(group.timestamp(), group.ttl()))) {
        return group;
      }
    }
    groups.add(new CellGroup(cellTimes.timestamp(), cellTimes.ttl(), blank(), adds));
    return groups.get(groups.size() - 1);
  }

  /** The values of a row that has no cells. */
  List<@Nullable ByteBuffer> blank() {
    return new ArrayList<>(Collections.nCopies(targets.size(), Unset.VALUE));
  }
}
