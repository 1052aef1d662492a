package io.saltpan.internal.mapping;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.ListType;
import com.datastax.oss.driver.api.core.type.MapType;
import com.datastax.oss.driver.api.core.type.SetType;
import com.datastax.oss.driver.api.core.type.codec.CodecNotFoundException;
import com.datastax.oss.driver.api.core.type.codec.ExtraTypeCodecs;
import com.datastax.oss.driver.api.core.type.codec.TypeCodec;
import com.datastax.oss.driver.api.core.type.codec.TypeCodecs;
import com.datastax.oss.driver.api.core.type.codec.registry.CodecRegistry;
import com.datastax.oss.driver.api.core.type.reflect.GenericType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Maps enums to text by their names, also within lists, sets and maps. */
final class EnumNames {
  private EnumNames() {}

  /**
   * The codec for a Java type, with names for each enum in it that the registry has no codec for.
   */
  static TypeCodec<?> codec(CodecRegistry registry, DataType column, Type java) {
    try {
      return registry.codecFor(column, GenericType.of(java));
    } catch (CodecNotFoundException e) {
      if (java instanceof Class<?> type && type.isEnum() && isText(column)) {
        return namesOf(type);
      } else if (java instanceof ParameterizedType generic) {
        Type[] elements = generic.getActualTypeArguments();
        if (column instanceof ListType list && generic.getRawType().equals(List.class)) {
          return TypeCodecs.listOf(codec(registry, list.getElementType(), elements[0]));
        } else if (column instanceof SetType set && generic.getRawType().equals(Set.class)) {
          return TypeCodecs.setOf(codec(registry, set.getElementType(), elements[0]));
        } else if (column instanceof MapType map && generic.getRawType().equals(Map.class)) {
          return TypeCodecs.mapOf(
              codec(registry, map.getKeyType(), elements[0]),
              codec(registry, map.getValueType(), elements[1]));
        }
      }
      throw e;
    }
  }

  private static boolean isText(DataType type) {
    return type.equals(DataTypes.TEXT) || type.equals(DataTypes.ASCII);
  }

  @SuppressWarnings({"unchecked", "rawtypes"}) // The caller has checked that it is an enum.
  private static TypeCodec<?> namesOf(Class<?> type) {
    return ExtraTypeCodecs.enumNamesOf((Class) type);
  }

  /** A value with its enums replaced by their names, where the column has text. */
  static @Nullable Object replaceIn(DataType column, @Nullable Object value) {
    if (value instanceof Enum<?> constant && isText(column)) {
      return constant.name();
    } else if (column instanceof ListType type && value instanceof List<?> list) {
      return replaceInAll(type.getElementType(), list, new ArrayList<>());
    } else if (column instanceof SetType type && value instanceof Set<?> set) {
      return replaceInAll(type.getElementType(), set, new LinkedHashSet<>());
    } else if (column instanceof MapType type && value instanceof Map<?, ?> map) {
      Map<@Nullable Object, @Nullable Object> named = new LinkedHashMap<>();
      map.forEach(
          (key, each) ->
              named.put(replaceIn(type.getKeyType(), key), replaceIn(type.getValueType(), each)));
      return named;
    }
    return value;
  }

  private static Object replaceInAll(
      DataType type, Collection<?> elements, Collection<@Nullable Object> into) {
    elements.forEach(element -> into.add(replaceIn(type, element)));
    return into;
  }
}
