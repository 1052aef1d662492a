package io.saltpan.bench;

import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.merge.RowOrder;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.function.Function;

/** The clustering keys that the merge is measured on. */
public enum KeyKind {
  /** Snowflake ids: milliseconds, a worker and a sequence number, about 1,000 a second. */
  BIGINT(DecodedRow.ByLong::new, false, DataTypes.BIGINT) {
    @Override
    List<Object> create(Random random, int rows) {
      long millis = START + random.nextInt(rows);
      return List.of((millis - SNOWFLAKE_EPOCH) << 22 | random.nextInt(1 << 22));
    }
  },

  /** Log lines, newest first, 1,000 a second: 37% share a millisecond with the line before. */
  TIME_UUID(DecodedRow.NewestFirst::new, true, DataTypes.TIMESTAMP, DataTypes.UUID) {
    @Override
    List<Object> create(Random random, int rows) {
      return List.of(Instant.ofEpochMilli(START + random.nextInt(rows)), uuid(random));
    }
  },

  /** Email addresses of about 25 bytes. Neighbours often share a first name, and sometimes more. */
  TEXT(DecodedRow.ByText::new, false, DataTypes.TEXT) {
    @Override
    List<Object> create(Random random, int rows) {
      return List.of(word(random) + "." + word(random) + random.nextInt(100) + "@example.com");
    }
  },

  /** URLs in four groups, each of which shares 60 bytes or more. */
  LONG_PREFIX(DecodedRow.ByText::new, false, DataTypes.TEXT) {
    @Override
    List<Object> create(Random random, int rows) {
      String folder = FOLDERS.get(random.nextInt(FOLDERS.size()));
      return List.of(
          "https://static.example.com/tenants/acme-corporation/" + folder + uuid(random));
    }
  },

  /** Log lines that all fall in one millisecond. */
  TIED_FIRST(DecodedRow.NewestFirst::new, true, DataTypes.TIMESTAMP, DataTypes.UUID) {
    @Override
    List<Object> create(Random random, int rows) {
      return List.of(Instant.ofEpochMilli(START), uuid(random));
    }
  };

  private static final long START = Instant.parse("2026-06-01T12:00:00Z").toEpochMilli();
  private static final long SNOWFLAKE_EPOCH = Instant.parse("2020-01-01T00:00:00Z").toEpochMilli();
  private static final List<String> FOLDERS =
      List.of("avatars/", "documents/2026/", "images/original/", "images/thumbnails/");
  private static final List<String> SYLLABLES =
      List.of(
          "al", "an", "ben", "car", "da", "el", "fer", "han", "is", "jo", "ka", "li", "mar", "na",
          "ol", "pe", "ri", "sa", "son", "ta", "vi", "wen", "yu", "zo");

  // Nothing here changes, but Error Prone cannot tell from the types.
  @SuppressWarnings("ImmutableEnumChecker")
  final Function<Row, DecodedRow> decoder;

  @SuppressWarnings("ImmutableEnumChecker")
  final List<DataType> types;

  private final boolean descending;

  KeyKind(Function<Row, DecodedRow> decoder, boolean descending, DataType... types) {
    this.decoder = decoder;
    this.descending = descending;
    this.types = List.of(types);
  }

  /** A random key for a read of so many rows. */
  abstract List<Object> create(Random random, int rows);

  RowOrder order() {
    return new RowOrder(types, Collections.nCopies(types.size(), descending));
  }

  /** A version 4 UUID. */
  static UUID uuid(Random random) {
    return new UUID((random.nextLong() & ~0xF000L) | 0x4000, random.nextLong() >>> 2 | 1L << 63);
  }

  /** Two or three syllables, of which the early ones in the list are commoner. */
  static String word(Random random) {
    StringBuilder word = new StringBuilder();
    for (int i = random.nextInt(2, 4); i > 0; i--) {
      word.append(SYLLABLES.get(random.nextInt(1 + random.nextInt(SYLLABLES.size()))));
    }
    return word.toString();
  }
}
