package io.saltpan.internal.write;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.type.DataType;
import io.saltpan.internal.cql.CanonicalForm;
import io.saltpan.internal.cql.CompositeValues;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Merges an update's changes to each set or map into one add and one removal, which share no
 * element. They would all have one timestamp, so of two values for one key the server would keep
 * the greater, and not the later.
 */
final class AssignmentMerger {
  private AssignmentMerger() {}

  /** Sorts them by column, so that updates of the same columns share a prepared statement. */
  static List<Assignment> merge(Table table, List<Assignment> assignments) {
    Map<String, List<Assignment>> byColumn = new TreeMap<>();
    for (Assignment each : assignments) {
      byColumn.computeIfAbsent(each.column().name(), unused -> new ArrayList<>(1)).add(each);
    }
    List<Assignment> merged = new ArrayList<>();
    for (List<Assignment> ofColumn : byColumn.values()) {
      merged.addAll(ofColumn.size() == 1 ? ofColumn : mergeColumn(table, ofColumn));
    }
    return merged;
  }

  private static List<Assignment> mergeColumn(Table table, List<Assignment> assignments) {
    Column column = assignments.get(0).column();
    if (assignments.stream().anyMatch(each -> each.verb() == Assignment.Verb.SET)) {
      throw table.refuse("the update sets %s and changes it again. Keep one.".formatted(column));
    }
    var added = elements(assignments, Assignment.Verb.ADD);
    var removed = elements(assignments, Assignment.Verb.REMOVE);
    added.keySet().removeAll(removed.keySet());
    return List.of(
        joined(column, Assignment.Verb.ADD, added),
        joined(column, Assignment.Verb.REMOVE, removed));
  }

  /** The parts of each element (for a map's entry, its key and its last value), by its key. */
  private static Map<ByteBuffer, List<@Nullable ByteBuffer>> elements(
      List<Assignment> assignments, Assignment.Verb verb) {
    DataType type = Assignment.operandType(assignments.get(0).column(), verb);
    List<DataType> partTypes = CompositeValues.typesOf(type);
    Map<ByteBuffer, List<@Nullable ByteBuffer>> elements = new LinkedHashMap<>();
    for (Assignment each : assignments) {
      if (each.verb() == verb && Change.elementsIn(each.value()) > 0) {
        List<@Nullable ByteBuffer> parts =
            CompositeValues.split(type, requireNonNull(each.value()));
        for (int i = 0; i < parts.size(); i += partTypes.size()) {
          elements.put(
              CanonicalForm.of(partTypes.get(0), requireNonNull(parts.get(i))),
              parts.subList(i, i + partTypes.size()));
        }
      }
    }
    return elements;
  }

  private static Assignment joined(
      Column column, Assignment.Verb verb, Map<ByteBuffer, List<@Nullable ByteBuffer>> elements) {
    List<@Nullable ByteBuffer> parts = new ArrayList<>();
    elements.values().forEach(parts::addAll);
    return new Assignment(
        column, verb, CompositeValues.join(Assignment.operandType(column, verb), parts));
  }
}
