package io.saltpan.cli;

import com.datastax.oss.driver.api.core.data.TupleValue;
import com.datastax.oss.driver.api.core.data.UdtValue;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.saltpan.internal.cql.ValueText;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Writes the library's records and a row's values as JSON, on one line of plain ASCII. */
final class Json {
  private static final JsonMapper MAPPER =
      JsonMapper.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();

  private Json() {}

  static String of(Object value) {
    try {
      // Delete is the one control character that JSON leaves as it is.
      return MAPPER.writeValueAsString(plain(value)).replace("\177", "\\u007f");
    } catch (JsonProcessingException e) {
      throw new IllegalStateException(e);
    }
  }

  /** The same value, made of only maps, lists, numbers, booleans and text. */
  private static @Nullable Object plain(@Nullable Object value) {
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    if (value == null || value instanceof Number || value instanceof Boolean) {
      return value;
    } else if (value instanceof Optional<?> optional) {
      return plain(optional.orElse(null));
    } else if (value instanceof Iterable<?> elements) {
      List<@Nullable Object> list = new ArrayList<>();
      elements.forEach(element -> list.add(plain(element)));
      return list;
    } else if (value instanceof TupleValue tuple) {
      return plain(
          IntStream.range(0, tuple.size())
              .mapToObj(i -> Optional.ofNullable(ValueText.valueAt(tuple, i)))
              .toList());
    } else if (value instanceof Map<?, ?> map) {
      map.forEach((key, each) -> fields.put(ValueText.plain(key), plain(each)));
    } else if (value instanceof UdtValue udt) {
      udt.getType()
          .getFieldNames()
          .forEach(
              name ->
                  fields.put(
                      name.asInternal(), plain(ValueText.valueAt(udt, udt.firstIndexOf(name)))));
    } else if (value instanceof Record) {
      for (RecordComponent component : value.getClass().getRecordComponents()) {
        fields.put(component.getName(), plain(read(component, value)));
      }
    } else {
      return ValueText.plain(value);
    }
    return fields;
  }

  private static @Nullable Object read(RecordComponent component, Object record) {
    try {
      return component.getAccessor().invoke(record);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }
}
