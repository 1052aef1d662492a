package io.saltpan.internal.cql;

import com.datastax.oss.driver.api.core.data.CqlDuration;
import com.datastax.oss.driver.api.core.data.GettableByIndex;
import com.datastax.oss.driver.api.core.data.TupleValue;
import com.datastax.oss.driver.api.core.data.UdtValue;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.temporal.Temporal;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns decoded values into text that is safe to print. */
public final class ValueText {
  private ValueText() {}

  /** A value much as cqlsh shows it, with its control characters escaped. */
  public static String of(@Nullable Object value) {
    return escape(plain(value));
  }

  /** As {@link #of}, for output that has an escaping of its own. */
  public static String plain(@Nullable Object value) {
    if (value instanceof ByteBuffer bytes) {
      return "0x" + HexFormat.of().formatHex(RawBytes.toArray(bytes));
    } else if (value instanceof InetAddress address) {
      return address.getHostAddress();
    } else if (value instanceof UdtValue udt) {
      return udt.getType().getFieldNames().stream()
          .map(name -> name.asCql(true) + ": " + element(valueAt(udt, udt.firstIndexOf(name))))
          .collect(Collectors.joining(", ", "{", "}"));
    } else if (value instanceof TupleValue tuple) {
      return IntStream.range(0, tuple.size())
          .mapToObj(i -> element(valueAt(tuple, i)))
          .collect(Collectors.joining(", ", "(", ")"));
    } else if (value instanceof CqlDuration duration && duration.toString().isEmpty()) {
      return "0s";
    } else if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .map(entry -> element(entry.getKey()) + ": " + element(entry.getValue()))
          .collect(Collectors.joining(", ", "{", "}"));
    } else if (value instanceof Collection<?> elements) {
      String all = elements.stream().map(ValueText::element).collect(Collectors.joining(", "));
      return value instanceof Set<?> ? "{" + all + "}" : "[" + all + "]";
    }
    return String.valueOf(value);
  }

  /** It is quoted as in CQL, or a comma in a text would look like the end of the element. */
  private static String element(@Nullable Object value) {
    return value instanceof String || value instanceof Temporal || value instanceof InetAddress
        ? "'" + plain(value).replace("'", "''") + "'"
        : plain(value);
  }

  /** A column or a field. The driver would give an empty collection in place of null. */
  public static @Nullable Object valueAt(GettableByIndex values, int index) {
    return values.isNull(index) ? null : values.getObject(index);
  }

  /** The values of a key, separated by commas. */
  public static String ofKey(List<Object> key) {
    return key.stream().map(ValueText::of).collect(Collectors.joining(", "));
  }

  /** Escapes whatever could move a terminal's cursor, end a line, or reorder the text around it. */
  public static String escape(String text) {
    StringBuilder escaped = new StringBuilder();
    text.codePoints()
        .forEach(
            c -> {
              int type = Character.getType(c);
              if (c == '\\' || c == '\n' || c == '\r' || c == '\t') {
                escaped.append('\\').append("\\nrt".charAt("\\\n\r\t".indexOf(c)));
              } else if (type == Character.CONTROL
                  || type == Character.FORMAT
                  || type == Character.LINE_SEPARATOR
                  || type == Character.PARAGRAPH_SEPARATOR) {
                for (char unit : Character.toChars(c)) {
                  escaped.append("\\u%04x".formatted((int) unit));
                }
              } else {
                escaped.appendCodePoint(c);
              }
            });
    return escaped.toString();
  }
}
