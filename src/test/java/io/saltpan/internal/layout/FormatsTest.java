package io.saltpan.internal.layout;

import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.ProtocolVersion;
import com.datastax.oss.driver.api.core.detach.AttachmentPoint;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.codec.registry.CodecRegistry;
import io.saltpan.Periods;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.period.PeriodGrid;
import io.saltpan.internal.period.PeriodLabels;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableName;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The vectors of docs/formats.md. A change here would strand rows that are already stored. */
class FormatsTest {
  private static final List<DataType> TYPES =
      List.of(
          DataTypes.INT,
          DataTypes.TEXT,
          DataTypes.TIMESTAMP,
          DataTypes.UUID,
          DataTypes.BOOLEAN,
          DataTypes.DOUBLE,
          DataTypes.VARINT,
          DataTypes.DECIMAL,
          DataTypes.INET,
          DataTypes.DATE,
          DataTypes.listOf(DataTypes.INT),
          DataTypes.setOf(DataTypes.INT),
          DataTypes.mapOf(DataTypes.TEXT, DataTypes.DECIMAL),
          DataTypes.tupleOf(DataTypes.INT, DataTypes.TEXT, DataTypes.INT),
          DataTypes.vectorOf(DataTypes.FLOAT, 2));

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          int | 1 | 833772f9 | 9 | 9
          int | -1693767996 | 80000000 | 8 | 0
          text | '' | 2362f9de | 4 | 14
          text | 'é😀' | af871a17 | 9 | 7
          timestamp; uuid | '2026-12-30T00:00:00Z'; 123e4567-e89b-42d3-a456-426614174000 | f12ac0e7 | 1 | 7
          boolean | true | bd7fcf9b | 3 | 11
          double | NaN | 1833a04b | 5 | 11
          double | -0.0 | 066a77f1 | 7 | 1
          varint | 128 | 18d8ff37 | 5 | 7
          decimal | 1.50 | d63e5431 | 9 | 1
          decimal | -100 | 03d6ade4 | 8 | 4
          decimal | 0.00 | c13f9170 | 8 | 0
          inet | '::ffff:10.0.0.1' | 10012f89 | 1 | 9
          list<int> | [2, 1] | ddbde514 | 4 | 4
          set<int> | {-1, 1} | a47b0539 | 9 | 9
          map<text, decimal> | {'b': 1.0, 'a': 2} | e95877a0 | 0 | 0
          tuple<int, text, int> | (null, 'a', null) | 5979edd4 | 4 | 4
          tuple<int, text, int> | (null, null, null) | 0b7c296d | 5 | 13
          vector<float, 2> | [1.0, -2.5] | 8572420e | 2 | 14
          """)
  void theHash(String types, String literals, String hash, int ofTen, int ofSixteen)
      throws IOException {
    List<Column> spread = Stream.of(types.split("; ", -1)).map(FormatsTest::column).toList();
    List<ByteBuffer> values = new ArrayList<>();
    for (String literal : literals.split("; ", -1)) {
      var codec = CodecRegistry.DEFAULT.codecFor(spread.get(values.size()).type());
      values.add(codec.encode(codec.parse(literal), ProtocolVersion.DEFAULT));
    }
    Salt.Hash salt = new Salt.Hash(spread);

    assertThat("%08x".formatted(salt.hash(values))).isEqualTo(hash);
    assertThat(salt.bucket(values, new BucketRange(0, 10))).isEqualTo(ofTen);
    assertThat(salt.bucket(values, new BucketRange(100, 16))).isEqualTo(100 + ofSixteen);
    assertDocumented(
        "| `%s` | `%s` |".formatted(types, literals),
        "| `%s` | %d | %d |".formatted(hash, ofTen, ofSixteen));
  }

  /** Spellings that the driver's codecs never make. */
  @ParameterizedTest
  @CsvSource({
    "boolean, 02, 01",
    "double, fff8000000000001, 7ff8000000000000",
    "varint, 00000080, 0080",
    "decimal, 00000002000096, 000000010f",
    "inet, 00000000000000000000ffff0a000001, 0a000001",
    "set<int>, 0000000200000004000000070000000400000007, 000000010000000400000007"
  })
  void otherSpellingsHashAlike(String type, String odd, String usual) {
    Salt.Hash salt = new Salt.Hash(List.of(column(type)));

    assertThat(salt.hash(List.of(ByteBuffer.wrap(HexFormat.of().parseHex(odd)))))
        .isEqualTo(salt.hash(List.of(ByteBuffer.wrap(HexFormat.of().parseHex(usual)))));
  }

  @ParameterizedTest
  @CsvSource({
    "P1D, UTC, text, 2026-12-30",
    "PT6H, UTC, text, 2026-12-30T18",
    "PT15M, UTC, text, 2026-12-30T23:45",
    "PT90S, UTC, text, 2026-12-30T23:46:30",
    "months, UTC, text, 2026-12",
    "3 months, UTC, text, 2026-10",
    "3 months, UTC, int, 227",
    "years, UTC, text, 2026",
    "ISO weeks, UTC, text, 2026-W53",
    "ISO weeks, UTC, int, 2974",
    "ISO weeks, UTC, date, 2026-12-28",
    "P1D, UTC, int, 20817",
    "months, UTC, int, 683",
    "P7D, UTC, date, 2026-12-24",
    "P1D, Europe/Paris, date, 2026-12-31",
    "P1D, Europe/Paris, timestamp, 2026-12-30T23:00:00Z"
  })
  void periodValues(String width, String zone, String type, String value) throws IOException {
    Periods periods =
        switch (width) {
          case "months" -> Periods.months();
          case "3 months" -> Periods.months(3);
          case "years" -> Periods.months(12);
          case "ISO weeks" -> Periods.isoWeeks();
          default -> Periods.every(Duration.parse(width));
        };
    periods = periods.in(ZoneId.of(zone));
    TableName table = new TableName("any", "table");
    Codecs codecs = new Codecs(table, AttachmentPoint.NONE);
    PeriodGrid grid = new PeriodGrid(periods);
    long period = grid.periodAt(Instant.parse("2026-12-30T23:47:09Z").toEpochMilli());

    ByteBuffer label = new PeriodLabels(table, column(type), codecs, grid, periods).of(period);

    assertThat(codecs.decode(codecs.codec(column(type)), label)).hasToString(value);
    assertDocumented("| %s | %s | %s |".formatted(width, zone, type), "| `" + value + "` |");
  }

  private static void assertDocumented(String start, String end) throws IOException {
    assertThat(Files.readAllLines(Path.of("docs/formats.md")))
        .anyMatch(line -> line.startsWith(start) && line.endsWith(end));
  }

  private static Column column(String cql) {
    DataType type =
        TYPES.stream()
            .filter(one -> one.asCql(false, true).contains(cql))
            .findFirst()
            .orElseThrow();
    return new Column("c", type, cql, false);
  }
}
