package io.saltpan.internal.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.saltpan.InvalidCursorException;
import io.saltpan.internal.cql.ValueValidator;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.table.Table;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.zip.CRC32C;
import org.apache.commons.codec.digest.MurmurHash3;
import org.jspecify.annotations.Nullable;

/**
 * The contents of a paging cursor: a position, and a fingerprint of the query that it belongs to.
 * Its string is a stored format: see docs/formats.md.
 *
 * @param version the lowest that can hold it, so that older instances read all that they can
 * @param position null for a cursor that leaves out no row: it lies before all rows for {@code
 *     after}, and after all rows for {@code before}
 * @param remainder null unless it goes on from the search limit
 */
public record Cursor(
    byte version,
    long fingerprint,
    @Nullable CursorPosition position,
    @Nullable Remainder remainder) {
  private static final byte FIRST_VERSION = 1;
  private static final byte LATEST_VERSION = 2;

  // Whether a cursor of version 2 has a remainder, and for which method.
  private static final byte NO_REMAINDER = 0;
  private static final byte FOR_AFTER = 1;
  private static final byte FOR_BEFORE = 2;

  /** The most that a cursor takes besides its clustering values. */
  private static final int MAX_FIXED_BYTES = 37;

  /** The clocks skip a day at most, and a period is at least a second long. */
  private static final int MAX_SKIPPED_PERIODS = 86_400;

  /** Enough for the largest clustering key. */
  private static final int MAX_CHARS = 90_000;

  /**
   * The periods that a read had yet to search when it reached its limit. They are kept beside the
   * position, and do not move it: a search may pass periods that have not ended, and a poll from
   * the position must still see their rows.
   *
   * @param before whether that read had {@code before}
   */
  public record Remainder(Timeline.PeriodRange periods, boolean before) {}

  static Cursor at(long fingerprint, @Nullable CursorPosition position) {
    return new Cursor(
        position == null ? LATEST_VERSION : FIRST_VERSION, fingerprint, position, null);
  }

  /** The same cursor, in a form that instances which know only version 1 refuse. */
  public Cursor inLatestVersion() {
    return new Cursor(LATEST_VERSION, fingerprint, position, remainder);
  }

  Cursor with(Remainder other) {
    return new Cursor(LATEST_VERSION, fingerprint, position, other);
  }

  static long fingerprint(Table table, List<Key> keys, boolean reversed) {
    List<ByteBuffer> parts = new ArrayList<>();
    parts.add(ByteBuffer.wrap(table.name().keyspace().getBytes(UTF_8)));
    parts.add(ByteBuffer.wrap(table.name().table().getBytes(UTF_8)));
    parts.add(ByteBuffer.wrap(new byte[] {(byte) (reversed ? 1 : 0)}));
    keys.forEach(key -> parts.addAll(key.values()));
    return MurmurHash3.hash128x64(putAll(ByteBuffer.allocate(sizeOf(parts)), parts).array())[0];
  }

  public String encode() {
    int values = position == null ? 0 : sizeOf(position.clustering());
    ByteBuffer bytes =
        ByteBuffer.allocate(MAX_FIXED_BYTES + values).put(version).putLong(fingerprint);
    if (remainder != null) {
      bytes
          .put(remainder.before() ? FOR_BEFORE : FOR_AFTER)
          .putLong(remainder.periods().first())
          .putLong(remainder.periods().last());
    } else if (version != FIRST_VERSION) {
      bytes.put(NO_REMAINDER);
    }
    if (position != null) {
      bytes
          .put((byte) (position.past() ? 1 : 0))
          .putShort((short) position.key())
          .putInt(position.bucket());
      putAll(bytes, position.clustering());
    }
    byte[] whole = Arrays.copyOf(bytes.array(), bytes.position() + Integer.BYTES);
    ByteBuffer.wrap(whole).putInt(bytes.position(), checksum(whole));
    return Base64.getUrlEncoder().withoutPadding().encodeToString(whole);
  }

  /** Parses a cursor, unless it is damaged. {@link #positionIn} checks that it fits a query. */
  public static Cursor decode(TableName table, @Nullable String text) {
    if (text == null || text.length() > MAX_CHARS) {
      throw damaged(table);
    }
    Cursor cursor;
    try {
      ByteBuffer bytes = ByteBuffer.wrap(Base64.getUrlDecoder().decode(text));
      if (bytes.get(0) > LATEST_VERSION
          && bytes.getInt(bytes.limit() - 4) == checksum(bytes.array())) {
        throw invalid(table, "comes from a newer version of Saltpan");
      }
      cursor = read(bytes);
    } catch (InvalidCursorException e) {
      throw e;
    } catch (IllegalArgumentException | IndexOutOfBoundsException | BufferUnderflowException e) {
      throw damaged(table);
    }
    // This checks the version and checksum, and refuses other spellings of the same bytes.
    if (!cursor.encode().equals(text)) {
      throw damaged(table);
    }
    return cursor;
  }

  private static Cursor read(ByteBuffer bytes) {
    boolean first = bytes.get() == FIRST_VERSION;
    long fingerprint = bytes.getLong();
    if (first) {
      return at(fingerprint, readPosition(bytes));
    }
    byte kind = bytes.get();
    Remainder remainder =
        kind == NO_REMAINDER
            ? null
            : new Remainder(
                new Timeline.PeriodRange(bytes.getLong(), bytes.getLong()), kind == FOR_BEFORE);
    CursorPosition position = bytes.remaining() > Integer.BYTES ? readPosition(bytes) : null;
    return new Cursor(LATEST_VERSION, fingerprint, position, remainder);
  }

  private static CursorPosition readPosition(ByteBuffer bytes) {
    boolean past = bytes.get() != 0;
    int key = Short.toUnsignedInt(bytes.getShort());
    int bucket = bytes.getInt();
    List<ByteBuffer> clustering = new ArrayList<>();
    while (bytes.remaining() > Integer.BYTES) {
      byte[] value = new byte[Short.toUnsignedInt(bytes.getShort())];
      bytes.get(value);
      clustering.add(ByteBuffer.wrap(value));
    }
    return new CursorPosition(clustering, key, bucket, past);
  }

  /** Refuses a remainder for the other method: the rows there would be left out unnoticed. */
  void checkUse(TableName table, boolean before) {
    if (remainder != null && remainder.before() != before) {
      throw new InvalidCursorException(
          "%s: the cursor goes on from a read that reached the search limit. Pass it to %s."
              .formatted(table, before ? "after" : "before"));
    }
  }

  /** The position, if the cursor came from this table, these keys and this direction. */
  @Nullable CursorPosition positionIn(Table table, List<Key> keys, boolean reversed) {
    if (fingerprint != fingerprint(table, keys, reversed)) {
      throw invalid(table.name(), "belongs to another table, key or direction");
    }
    if (remainder != null
        && !(isEnd(remainder.periods().first(), table)
            && isEnd(remainder.periods().last(), table))) {
      throw damaged(table.name());
    }
    if (position == null) {
      return null;
    }
    List<Column> columns = table.structure().clustering();
    boolean fits =
        position.clustering().size() == columns.size()
            && position.key() < keys.size()
            && (position.bucket() == 0 || table.isRandom());
    for (int i = 0; fits && i < columns.size(); i++) {
      fits = ValueValidator.is(columns.get(i), position.clustering().get(i));
    }
    if (!fits) {
      throw unfit(table);
    }
    try {
      // The server would sort a forged set, and so could move the position out of the range.
      List<ByteBuffer> stored = table.stored(columns, position.clustering());
      long unused = table.timeline().periodOf(stored);
      return new CursorPosition(stored, position.key(), position.bucket(), position.past());
    } catch (RuntimeException e) {
      // Too long for a key, or refused by the user's function from ids to times.
      throw unfit(table);
    }
  }

  /** Whether a number can end a remainder: it is open, or a period that has a time. */
  private static boolean isEnd(long period, Table table) {
    if (period == Long.MIN_VALUE || period == Long.MAX_VALUE) {
      return true;
    }
    try {
      Timeline timeline = table.timeline();
      // A period that the clocks skip starts with a later one.
      long named = timeline.periodAt(timeline.startMillis(period));
      return named >= period && named <= period + MAX_SKIPPED_PERIODS;
    } catch (DateTimeException | ArithmeticException e) {
      return false;
    }
  }

  private static InvalidCursorException unfit(Table table) {
    String columns = Column.names(table.structure().clustering());
    return invalid(table.name(), "does not fit the clustering key " + columns);
  }

  private static int sizeOf(List<ByteBuffer> values) {
    int size = 0;
    for (ByteBuffer value : values) {
      size += Short.BYTES + value.remaining();
    }
    return size;
  }

  private static ByteBuffer putAll(ByteBuffer bytes, List<ByteBuffer> values) {
    values.forEach(value -> bytes.putShort((short) value.remaining()).put(value.duplicate()));
    return bytes;
  }

  /** The checksum of all but the last four bytes, which hold it. */
  private static int checksum(byte[] bytes) {
    CRC32C crc = new CRC32C();
    crc.update(bytes, 0, bytes.length - Integer.BYTES);
    return (int) crc.getValue();
  }

  private static InvalidCursorException damaged(TableName table) {
    return invalid(table, "is damaged or incomplete");
  }

  private static InvalidCursorException invalid(TableName table, String problem) {
    return new InvalidCursorException(
        "%s: the cursor %s. Pass one from a page of this query unchanged, or start without one."
            .formatted(table, problem));
  }
}
