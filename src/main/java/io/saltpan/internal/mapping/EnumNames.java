package io.saltpan.internal.mapping;

import com.datastax.oss.driver.api.core.ProtocolVersion;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.ListType;
import com.datastax.oss.driver.api.core.type.MapType;
import com.datastax.oss.driver.api.core.type.SetType;
import com.datastax.oss.driver.api.core.type.codec.CodecNotFoundException;
import com.datastax.oss.driver.api.core.type.codec.MappingCodec;
import com.datastax.oss.driver.api.core.type.codec.TypeCodec;
import com.datastax.oss.driver.api.core.type.codec.TypeCodecs;
import com.datastax.oss.driver.api.core.type.codec.registry.CodecRegistry;
import com.datastax.oss.driver.api.core.type.reflect.GenericType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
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
        return new NameCodec<>(registry.codecFor(column, String.class), type);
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

  /** The driver's codec for names would read an empty text as null. */
  private static final class NameCodec<E> extends MappingCodec<String, E> {
    private final Map<String, E> constants = new HashMap<>();

    NameCodec(TypeCodec<String> text, Class<E> type) {
      super(text, GenericType.of(type));
      for (E constant : type.getEnumConstants()) {
        constants.put(((Enum<?>) constant).name(), constant);
      }
    }

    @Override
    protected @Nullable E innerToOuter(@Nullable String name) {
      if (name != null && !constants.containsKey(name)) {
        throw new IllegalArgumentException("the enum has no constant of this name");
      }
      return constants.get(name);
    }

    @Override
    protected @Nullable String outerToInner(@Nullable E constant) {
      return constant == null ? null : ((Enum<?>) constant).name();
    }
  }

  /** A value with its enums replaced by what a record would store for them. */
  static @Nullable Object replaceIn(
      CodecRegistry registry, DataType column, @Nullable Object value) {
    if (value instanceof Enum<?> constant) {
      return stored(registry, column, constant);
    } else if (column instanceof ListType type && value instanceof List<?> list) {
      return replaceInAll(registry, type.getElementType(), list, new ArrayList<>());
    } else if (column instanceof SetType type && value instanceof Set<?> set) {
      return replaceInAll(registry, type.getElementType(), set, new LinkedHashSet<>());
    } else if (column instanceof MapType type && value instanceof Map<?, ?> map) {
      Map<@Nullable Object, @Nullable Object> named = new LinkedHashMap<>();
      map.forEach(
          (key, each) ->
              named.put(
                  replaceIn(registry, type.getKeyType(), key),
                  replaceIn(registry, type.getValueType(), each)));
      return named;
    }
    return value;
  }

  /** Gives the constant itself if nothing maps it to the column's type. */
  @SuppressWarnings("unchecked") // The codec is that of the constant's class.
  private static @Nullable Object stored(
      CodecRegistry registry, DataType column, Enum<?> constant) {
    try {
      var own = (TypeCodec<Object>) codec(registry, column, constant.getDeclaringClass());
      return registry
          .codecFor(column)
          .decode(own.encode(constant, ProtocolVersion.DEFAULT), ProtocolVersion.DEFAULT);
    } catch (CodecNotFoundException e) {
      return constant;
    }
  }

  private static Object replaceInAll(
      CodecRegistry registry,
      DataType type,
      Collection<?> elements,
      Collection<@Nullable Object> into) {
    elements.forEach(element -> into.add(replaceIn(registry, type, element)));
    return into;
  }
}
