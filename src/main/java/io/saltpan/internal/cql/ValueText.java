package io.saltpan.internal.cql;

import com.datastax.oss.driver.api.core.data.TupleValue;
import com.datastax.oss.driver.api.core.data.UdtValue;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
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
      return udt.getFormattedContents();
    } else if (value instanceof TupleValue tuple) {
      return tuple.getFormattedContents();
    } else if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .map(entry -> plain(entry.getKey()) + ": " + plain(entry.getValue()))
          .collect(Collectors.joining(", ", "{", "}"));
    } else if (value instanceof Collection<?> elements) {
      String all = elements.stream().map(ValueText::plain).collect(Collectors.joining(", "));
      return value instanceof Set<?> ? "{" + all + "}" : "[" + all + "]";
    }
    return String.valueOf(value);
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
                escaped.append("\\u%04x".formatted(c));
              } else {
                escaped.appendCodePoint(c);
              }
            });
    return escaped.toString();
  }
}
