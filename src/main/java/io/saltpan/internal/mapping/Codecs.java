package io.saltpan.internal.mapping;

import com.datastax.oss.driver.api.core.ProtocolVersion;
import com.datastax.oss.driver.api.core.detach.AttachmentPoint;
import com.datastax.oss.driver.api.core.type.ContainerType;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.MapType;
import com.datastax.oss.driver.api.core.type.TupleType;
import com.datastax.oss.driver.api.core.type.UserDefinedType;
import com.datastax.oss.driver.api.core.type.codec.CodecNotFoundException;
import com.datastax.oss.driver.api.core.type.codec.TypeCodec;
import com.datastax.oss.driver.api.core.type.codec.registry.CodecRegistry;
import com.datastax.oss.driver.api.core.type.reflect.GenericType;
import io.saltpan.internal.cql.CompositeValues;
import io.saltpan.internal.cql.RawBytes;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableName;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns a table's values into CQL bytes and back, with the session's codecs. */
public final class Codecs {
  private static final Pattern TEXT_OR_NAME = Pattern.compile("'[^']*'|\"(\\w+)\"");

  private static final Pattern QUOTED = Pattern.compile("'[^']*'");
  private static final Pattern STARTS_AS_DATE =
      Pattern.compile("'[\\s\\d-]*\\d\\s*-.*", Pattern.DOTALL);

  /**
   * The timestamps that the driver reads rightly. Of the others, it takes one without an offset in
   * this machine's zone, a name such as IST in one of several zones, the fraction .5 as five
   * milliseconds, and an early year in the Julian calendar. A fraction of zeros, as cqlsh prints,
   * is safe.
   */
  private static final Pattern SAFE_TIMESTAMP =
      Pattern.compile(
          "'(1[6-9]|[2-9]\\d)\\d\\d-\\d\\d?-\\d\\d?([ T]\\d\\d?:\\d\\d?(:\\d\\d?(\\.(\\d{3}|0+))?)?)?"
              + " ?(Z|(?i:UTC|GMT)|GMT[+-]\\d\\d?:\\d\\d|[+-]\\d\\d(:?\\d\\d)?)'");

  /** As a date or a text this is formatted unchanged, and as a timestamp it gains a time. */
  private static final String PROBE = "'9876-05-04'";

  private final TableName table;
  private final CodecRegistry registry;
  private final ProtocolVersion protocol;

  public Codecs(TableName table, AttachmentPoint session) {
    this.table = table;
    this.registry = session.getCodecRegistry();
    this.protocol = session.getProtocolVersion();
  }

  /** Encodes a caller's varargs: one value for each of {@code columns}. */
  public List<ByteBuffer> encodeKey(
      String what, List<Column> columns, @Nullable Object @Nullable [] values) {
    // A lone null argument arrives as a null array.
    @Nullable Object[] given = values == null ? new Object[1] : values;
    if (given.length != columns.size()) {
      throw table.refuse(
          "the %s is %s, but %d value(s) were given. Pass one for each of those columns, and none for a bucket or period."
              .formatted(what, Column.names(columns), given.length));
    }
    List<ByteBuffer> encoded = new ArrayList<>(given.length);
    for (int i = 0; i < given.length; i++) {
      encoded.add(encodeKeyPart(columns.get(i), given[i]));
    }
    return encoded;
  }

  /** Encodes a value for a primary key column, with the codec that its class calls for. */
  public ByteBuffer encodeKeyPart(Column column, @Nullable Object value) {
    if (value == null) {
      throw nullKey(table, column);
    }
    ByteBuffer bytes = encodeValue(column, value);
    if (bytes == null) {
      throw nullKey(table, column);
    }
    return bytes;
  }

  /** Encodes a value for any column, with the codec that its class calls for. */
  public @Nullable ByteBuffer encodeValue(Column column, @Nullable Object value) {
    if (value == null) {
      return null;
    }
    TypeCodec<Object> codec;
    try {
      codec = registry.codecFor(column.type(), value);
    } catch (CodecNotFoundException | IllegalArgumentException | ClassCastException e) {
      // The class may be right and the value wrong, as with a random UUID for a timeuuid.
      codec = codec(column);
      Object named = EnumNames.replaceIn(registry, column.type(), value);
      if (!codec.getJavaType().getRawType().isInstance(named)) {
        throw mistyped(column, value.getClass().getTypeName());
      }
      return encode(column, codec, named);
    }
    return encode(column, codec, value);
  }

  /**
   * Reads a value as people type it: text as it is, and the rest as in CQL, where a date, a time or
   * an address needs no quotes. The exception may quote the value.
   */
  public @Nullable Object parse(Column column, String text) {
    DataType type = column.type();
    if (type.equals(DataTypes.TEXT) || type.equals(DataTypes.ASCII)) {
      return text;
    }
    String literal = text.strip();
    boolean needsQuotes =
        List.of(DataTypes.DATE, DataTypes.TIME, DataTypes.INET).contains(type)
            && !literal.startsWith("'");
    TypeCodec<Object> codec = codec(column);
    String cql = needsQuotes ? "'" + literal + "'" : withBareFieldNames(literal);
    if (QUOTED.matcher(cql).results().anyMatch(part -> isMisread(codec, cql, part))) {
      throw new IllegalArgumentException("a timestamp would be misread");
    }
    return codec.parse(cql);
  }

  /** Whether a quoted part of a literal has an unsafe form, and stands where a timestamp does. */
  private static boolean isMisread(TypeCodec<Object> codec, String cql, MatchResult part) {
    if (!STARTS_AS_DATE.matcher(part.group()).matches()
        || SAFE_TIMESTAMP.matcher(part.group()).matches()) {
      return false;
    }
    String probed = cql.substring(0, part.start()) + PROBE + cql.substring(part.end());
    return !codec.format(codec.parse(probed)).contains(PROBE);
  }

  /** Ends the sentence "Write it …", for a value that {@link #parse} has refused. */
  public static String formOf(Column column) {
    DataType type = column.type();
    return type instanceof ContainerType
            || type instanceof MapType
            || type instanceof TupleType
            || type instanceof UserDefinedType
        ? "as in CQL, with an offset in any timestamp, and three digits if it has a fraction. Write one before the year 1600 as epoch milliseconds"
        : "as in CQL";
  }

  /** The driver takes a UDT's field names as they are, and does not know their double quotes. */
  private static String withBareFieldNames(String literal) {
    return TEXT_OR_NAME.matcher(literal).replaceAll(found -> found.group(1) == null ? "$0" : "$1");
  }

  public static IllegalArgumentException nullKey(TableName table, Column column) {
    return table.refuse(column + " is null, but is part of the primary key. Give it a value.");
  }

  /** The codec between a column and a Java type. */
  @SuppressWarnings("unchecked") // Callers pass it only values of that type.
  public TypeCodec<Object> codec(Column column, GenericType<?> javaType) {
    try {
      return (TypeCodec<Object>) EnumNames.codec(registry, column.type(), javaType.getType());
    } catch (CodecNotFoundException e) {
      throw mistyped(column, javaType.toString());
    }
  }

  /** The codec between a column and its usual Java type. */
  public TypeCodec<Object> codec(Column column) {
    return registry.codecFor(column.type());
  }

  public @Nullable ByteBuffer encode(
      Column column, TypeCodec<Object> codec, @Nullable Object value) {
    try {
      return copyIfBlob(column, codec.encode(value, protocol));
    } catch (RuntimeException e) {
      // The cause is left out because codecs quote the value in their messages.
      throw table.refuse(
          "the value for %s is not a valid %s (%s). Check its range or version, its elements' types, and that none is null."
              .formatted(column, column.declared(), e.getClass().getSimpleName()));
    }
  }

  public @Nullable Object decode(TypeCodec<Object> codec, @Nullable ByteBuffer bytes) {
    return codec.decode(bytes, protocol);
  }

  /** Decodes key values for a user, with the usual codecs. */
  public List<Object> decodeKey(List<Column> columns, List<ByteBuffer> values) {
    List<Object> decoded = new ArrayList<>(values.size());
    for (int i = 0; i < values.size(); i++) {
      decoded.add(decode(codec(columns.get(i)), copy(values.get(i))));
    }
    return Collections.unmodifiableList(decoded);
  }

  /** Whether a decoded value may share its bytes with the row, and so let a caller change them. */
  static boolean holdsBlob(DataType type) {
    return type.equals(DataTypes.BLOB)
        || CompositeValues.typesOf(type).stream().anyMatch(Codecs::holdsBlob);
  }

  /** Copies a blob, since its codec returns the caller's buffer, which the caller may reuse. */
  static @Nullable ByteBuffer copyIfBlob(Column column, @Nullable ByteBuffer bytes) {
    return column.type().equals(DataTypes.BLOB) ? copy(bytes) : bytes;
  }

  static @Nullable ByteBuffer copy(@Nullable ByteBuffer bytes) {
    return bytes == null ? null : ByteBuffer.wrap(RawBytes.toArray(bytes));
  }

  private IllegalArgumentException mistyped(Column column, String javaType) {
    return table.refuse(
        "%s is of type %s, which no codec maps to %s. Use %s, or register a codec on the session."
            .formatted(column, column.declared(), javaType, codec(column).getJavaType()));
  }
}
