package io.saltpan.read;

import static io.saltpan.testing.Seeds.pick;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.datastax.oss.driver.api.core.type.ContainerType;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.MapType;
import com.datastax.oss.driver.api.core.type.SetType;
import com.datastax.oss.driver.api.core.type.TupleType;
import com.datastax.oss.driver.api.core.type.UserDefinedType;
import com.datastax.oss.driver.api.core.type.VectorType;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;

/**
 * Makes values that the server accepts and that are easy to get wrong: empty ones, those that Java
 * orders differently, and several spellings of one key.
 */
final class RandomValues {
  private static final Set<String> NEVER_EMPTY = Set.of("tinyint", "smallint", "date", "time");
  private static final Set<String> PACKED_IN_VECTORS =
      Set.of("boolean", "int", "float", "bigint", "double", "timestamp", "uuid", "timeuuid");
  private static final List<String> EDGES = List.of("00", "00", "01", "7f", "80", "ff");

  private final Random random;

  RandomValues(Random random) {
    this.random = random;
  }

  Raw next(DataType type) {
    return new Raw(maybeEmpty(type));
  }

  private String maybeEmpty(DataType type) {
    boolean collection = type instanceof ContainerType || type instanceof MapType;
    boolean may = !collection && !NEVER_EMPTY.contains(name(type));
    return may && random.nextInt(8) == 0 ? "" : value(type);
  }

  private String value(DataType type) {
    if (type instanceof TupleType tuple) {
      return fields(tuple.getComponentTypes());
    } else if (type instanceof UserDefinedType udt) {
      return fields(udt.getFieldTypes());
    } else if (type instanceof VectorType vector) {
      return vector(vector);
    } else if (type instanceof MapType map) {
      return entries(List.of(map.getKeyType(), map.getValueType()), true);
    } else if (type instanceof ContainerType container) {
      // The server turns an empty element of a list into null, and then fails on it.
      return entries(List.of(container.getElementType()), type instanceof SetType);
    }
    return scalar(name(type));
  }

  /** Some fields are null, and some trailing ones are left out. */
  private String fields(List<DataType> types) {
    StringBuilder hex = new StringBuilder();
    int count = random.nextBoolean() ? types.size() : 1 + random.nextInt(types.size());
    for (DataType type : types.subList(0, count)) {
      hex.append(random.nextInt(3) == 0 ? "ffffffff" : sized(maybeEmpty(type)));
    }
    return hex.toString();
  }

  /** In no order, and with repeats. */
  private String entries(List<DataType> types, boolean emptyParts) {
    int count = random.nextInt(4);
    StringBuilder hex = new StringBuilder("%08x".formatted(count));
    for (int i = 0; i < count; i++) {
      types.forEach(type -> hex.append(sized(emptyParts ? maybeEmpty(type) : value(type))));
    }
    return hex.toString();
  }

  private String vector(VectorType type) {
    StringBuilder hex = new StringBuilder();
    boolean packed = PACKED_IN_VECTORS.contains(name(type.getElementType()));
    for (int i = 0; i < type.getDimensions(); i++) {
      String element = value(type.getElementType());
      hex.append(packed ? "" : "%02x".formatted(element.length() / 2)).append(element);
    }
    return hex.toString();
  }

  private String scalar(String type) {
    return switch (type) {
      case "ascii" -> text("a", "b", "\0", "\177", "aaaaaaaa");
      case "text" -> text("a", "é", "\uFF04", "\uD83D\uDE00", "aaaaaaaa");
      case "blob" -> bytes(1 + random.nextInt(10));
      case "boolean" -> oneOf("00", "01", "02", "ff");
      case "tinyint" -> bytes(1);
      case "smallint" -> bytes(2);
      case "int", "date" -> bytes(4);
      case "bigint", "timestamp" -> bytes(8);
      case "time" -> "000000" + bytes(5);
      case "varint" -> oneOf("", "00", "ff") + bytes(random.nextInt(6) == 0 ? 9 : 1);
      case "decimal" ->
          oneOf("00000000", "00000001", "00000002", "ffffffff")
              + oneOf("00", "01", "0001", "0a", "64", "ff", "f6");
      case "float" ->
          oneOf("00", "80", "7f", "ff", "3f") + oneOf("000000", "800000", "c00000", "c00001");
      case "double" ->
          oneOf("00", "80", "7f", "ff", "3f")
              + oneOf("00", "f0", "f8")
              + "0000000000"
              + oneOf("00", "01");
      case "uuid" -> uuid(oneOf("1", "1", "4", "7", "f"));
      case "timeuuid" -> uuid("1");
      case "inet" -> oneOf(bytes(4), bytes(16), "7f000001", "00000000000000000000ffff7f000001");
      default -> throw new IllegalArgumentException(type);
    };
  }

  /** The first halves often tie, since the two kinds of UUID order their second halves unalike. */
  private String uuid(String version) {
    return oneOf("00000000", "80000001") + "0000" + version + oneOf("000", "800") + bytes(8);
  }

  private String text(String... pieces) {
    StringBuilder text = new StringBuilder();
    for (int i = random.nextInt(3); i >= 0; i--) {
      text.append(oneOf(pieces));
    }
    return HexFormat.of().formatHex(text.toString().getBytes(UTF_8));
  }

  private String bytes(int count) {
    StringBuilder hex = new StringBuilder();
    for (int i = 0; i < count; i++) {
      hex.append(pick(random, EDGES));
    }
    return hex.toString();
  }

  private String oneOf(String... options) {
    return pick(random, List.of(options));
  }

  private static String sized(String hex) {
    return "%08x".formatted(hex.length() / 2) + hex;
  }

  private static String name(DataType type) {
    return type.asCql(false, true);
  }
}
