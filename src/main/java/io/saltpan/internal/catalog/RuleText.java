package io.saltpan.internal.catalog;

import io.saltpan.internal.cql.RawBytes;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.RemovedRules;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Converts the lists in a layout of format 2 to and from text: see docs/formats.md. */
final class RuleText {
  private static final HexFormat HEX = HexFormat.of();
  private static final String OTHER_KEYS = "*";

  private RuleText() {}

  static String of(List<BucketMap.Rule> rules) {
    return join(
        rules,
        rule -> {
          BucketRange range = rule.range();
          String key = rule.key() == null ? OTHER_KEYS : text(rule.key());
          return spaced(key, rule.fromPeriod(), range.first(), range.count(), range.fence());
        });
  }

  static List<BucketMap.Rule> rules(String text) {
    return split(text)
        .map(
            fields ->
                new BucketMap.Rule(
                    fields[0].equals(OTHER_KEYS) ? null : key(fields[0]),
                    Long.parseLong(fields[1]),
                    new BucketRange(
                        Integer.parseInt(fields[2]),
                        Integer.parseInt(fields[3]),
                        Long.parseLong(fields[4]))))
        .toList();
  }

  static String of(Map<Key, Long> times) {
    return join(times.entrySet(), entry -> spaced(text(entry.getKey()), entry.getValue()));
  }

  static Map<Key, Long> times(String text) {
    return split(text)
        .collect(Collectors.toMap(fields -> key(fields[0]), fields -> Long.parseLong(fields[1])));
  }

  static String of(RemovedRules removed) {
    return join(
        removed.list(),
        rule -> {
          String key = rule.key().isEmpty() ? OTHER_KEYS : HEX.toHexDigits(rule.key().getAsLong());
          return spaced(key, rule.from(), rule.until(), rule.fence());
        });
  }

  static RemovedRules removed(String text) {
    return new RemovedRules(
        split(text)
            .map(
                fields ->
                    new RemovedRules.RemovedRule(
                        fields[0].equals(OTHER_KEYS)
                            ? OptionalLong.empty()
                            : OptionalLong.of(HexFormat.fromHexDigitsToLong(fields[0])),
                        Long.parseLong(fields[1]),
                        Long.parseLong(fields[2]),
                        Long.parseLong(fields[3])))
            .toList());
  }

  static String spaced(Object... fields) {
    return Arrays.stream(fields).map(Object::toString).collect(Collectors.joining(" "));
  }

  private static <T> String join(Collection<T> items, Function<T, String> text) {
    return items.stream().map(text).collect(Collectors.joining(";"));
  }

  private static Stream<String[]> split(String text) {
    return text.isEmpty()
        ? Stream.empty()
        : Arrays.stream(text.split(";", -1)).map(item -> item.split(" ", -1));
  }

  private static String text(Key key) {
    return key.values().stream()
        .map(value -> "0x" + HEX.formatHex(RawBytes.toArray(value)))
        .collect(Collectors.joining(","));
  }

  private static Key key(String text) {
    return new Key(
        Arrays.stream(text.split(",", -1))
            .filter(value -> !value.isEmpty())
            .map(value -> ByteBuffer.wrap(HEX.parseHex(value.substring("0x".length()))))
            .toList());
  }
}
