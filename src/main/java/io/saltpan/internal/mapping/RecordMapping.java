package io.saltpan.internal.mapping;

import com.datastax.oss.driver.api.core.type.codec.TypeCodec;
import com.datastax.oss.driver.api.core.type.reflect.GenericType;
import io.saltpan.SaltpanException;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import java.lang.reflect.Constructor;
import java.lang.reflect.InaccessibleObjectException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Maps a record's components to the columns of the same names.
 *
 * <p>Code and schema are deployed at different times, so the two need not agree. A column that the
 * record lacks is left alone. A component that the table lacks is null until its column is added.
 */
public final class RecordMapping<T> implements Mapping<T> {

  /** One component, with its column's index in a selected row and in a row's raw values. */
  private record Field(
      int component,
      Column column,
      Method accessor,
      TypeCodec<Object> codec,
      int selectedAt,
      int writtenAt,
      boolean copied) {}

  private final KeyStructure structure;
  private final Class<T> type;
  private final Codecs codecs;
  private final List<Column> selected;
  private final List<Column> written = new ArrayList<>();
  private final List<Column> unmapped;
  private final List<Column> unmappedKey;
  private final List<Field> fields = new ArrayList<>();

  /** The accessors of the components that have no column yet. */
  private final List<Method> awaiting = new ArrayList<>();

  private final Constructor<T> constructor;

  /**
   * Maps a record.
   *
   * @param first whether the table is being opened, and a misspelt name is still to be caught
   */
  public RecordMapping(KeyStructure structure, Class<T> type, Codecs codecs, boolean first) {
    this.structure = structure;
    this.type = type;
    this.codecs = codecs;
    this.selected = new ArrayList<>(structure.clustering());
    this.unmapped = new ArrayList<>(structure.columns());
    RecordComponent[] components = type.getRecordComponents();
    if (components == null || components.length == 0) {
      throw refuse("is not a record with components. Use a record, or a two-function mapping.");
    }
    try {
      for (int i = 0; i < components.length; i++) {
        add(i, components[i]);
      }
      constructor =
          type.getDeclaredConstructor(
              Arrays.stream(components).map(RecordComponent::getType).toArray(Class<?>[]::new));
      constructor.setAccessible(true);
    } catch (NoSuchMethodException | InaccessibleObjectException e) {
      throw refuse("is not accessible. Open its package to the module io.saltpan.");
    }
    // While some column has no component, a component without a column may be a misspelling of it.
    for (Method accessor : awaiting) {
      if ((first && !unmapped.isEmpty()) || accessor.getReturnType().isPrimitive()) {
        throw refuse(
            "has a component %s that matches no column. Name it after one of %s, or remove it."
                .formatted(accessor.getName(), Column.names(structure.columns())));
      }
    }
    this.unmappedKey = structure.primaryKey().stream().filter(unmapped::contains).toList();
  }

  private void add(int index, RecordComponent component) {
    Method accessor = component.getAccessor();
    accessor.setAccessible(true);
    Column column = columnFor(component.getName());
    if (column == null) {
      awaiting.add(accessor);
      return;
    }
    if (!unmapped.remove(column)) {
      throw refuse("has two components for the column " + column + ". Remove one.");
    }
    if (!selected.contains(column)) {
      selected.add(column);
    }
    int writtenAt = structure.primaryKey().indexOf(column);
    if (writtenAt < 0) {
      writtenAt = structure.primaryKey().size() + written.size();
      written.add(column);
    }
    TypeCodec<Object> codec =
        codecs.codec(column, GenericType.of(component.getGenericType()).wrap());
    boolean copied = Codecs.holdsBlob(column.type());
    fields.add(
        new Field(index, column, accessor, codec, selected.indexOf(column), writtenAt, copied));
  }

  private @Nullable Column columnFor(String component) {
    List<Column> matches =
        structure.schema().columns().stream()
            .filter(column -> normalize(column.name()).equals(normalize(component)))
            .toList();
    if (matches.size() > 1) {
      throw refuse(
          "has a component %s that matches each of %s. Use a two-function mapping."
              .formatted(component, Column.names(matches)));
    }
    if (!matches.isEmpty() && structure.hidden().contains(matches.get(0))) {
      throw refuse("maps " + matches.get(0) + ", which Saltpan computes. Remove that component.");
    }
    return matches.isEmpty() ? null : matches.get(0);
  }

  private static String normalize(String name) {
    return name.replace("_", "").toLowerCase(Locale.ROOT);
  }

  @Override
  public List<Column> selected() {
    return selected;
  }

  @Override
  public List<Column> written() {
    return written;
  }

  @Override
  public List<String> awaiting() {
    return awaiting.isEmpty() ? List.of() : awaiting.stream().map(Method::getName).toList();
  }

  @Override
  public boolean needsWholeRows() {
    return false;
  }

  @Override
  public T read(SelectedRow row) {
    @Nullable Object[] values = new Object[fields.size() + awaiting.size()];
    for (int i = 0; i < fields.size(); i++) {
      Field field = fields.get(i);
      values[field.component()] = decode(field, row);
    }
    try {
      return constructor.newInstance(values);
    } catch (ReflectiveOperationException e) {
      throw thrownBy(e);
    }
  }

  private @Nullable Object decode(Field field, SelectedRow row) {
    ByteBuffer bytes = row.value(field.selectedAt());
    Object value;
    try {
      value = codecs.decode(field.codec(), field.copied() ? Codecs.copy(bytes) : bytes);
    } catch (RuntimeException e) {
      // The cause is left out because codecs quote the value in their messages.
      throw unreadable(field, "a value that its codec refuses with " + e.getClass().getName());
    }
    if (value == null && field.accessor().getReturnType().isPrimitive()) {
      throw unreadable(field, "null, which a primitive cannot hold. Use the boxed type");
    }
    return value;
  }

  private SaltpanException unreadable(Field field, String problem) {
    return new SaltpanException(
        "%s: cannot read %s into %s: a row has %s."
            .formatted(structure.name(), field.column(), type.getSimpleName(), problem));
  }

  @Override
  public @Nullable ByteBuffer[] write(T object) {
    if (!unmappedKey.isEmpty()) {
      throw refuse(
          "lacks the columns %s of the primary key, so it is for reading only. Write a record that has them."
              .formatted(Column.names(unmappedKey)));
    }
    if (!type.isInstance(object)) {
      throw refuse("is the type of its rows, not " + object.getClass().getSimpleName() + ".");
    }
    @Nullable ByteBuffer[] values = new ByteBuffer[fields.size()];
    try {
      for (Field field : fields) {
        Object value = field.accessor().invoke(object);
        values[field.writtenAt()] = codecs.encode(field.column(), field.codec(), value);
      }
      for (Method accessor : awaiting) {
        refuseToLose(accessor, accessor.invoke(object));
      }
    } catch (ReflectiveOperationException e) {
      throw thrownBy(e);
    }
    return values;
  }

  private void refuseToLose(Method accessor, @Nullable Object value) {
    boolean empty =
        value == null
            || (value instanceof Collection<?> collection && collection.isEmpty())
            || (value instanceof Map<?, ?> map && map.isEmpty());
    if (!empty) {
      throw refuse(
          "has a value for %s, which matches no column and would be lost. Add the column first."
              .formatted(accessor.getName()));
    }
  }

  /** What the record's own code threw, as if it had been called directly. */
  private static RuntimeException thrownBy(ReflectiveOperationException e) {
    return e instanceof InvocationTargetException && e.getCause() instanceof RuntimeException own
        ? own
        : new IllegalStateException(e);
  }

  private IllegalArgumentException refuse(String problem) {
    return structure.refuse(type.getSimpleName() + " " + problem);
  }
}
