package io.saltpan.internal.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.saltpan.InvalidCursorException;
import io.saltpan.internal.cql.ValueValidator;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.table.Table;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.zip.CRC32C;
import org.apache.commons.codec.digest.MurmurHash3;
import org.jspecify.annotations.Nullable;

/**
 * The contents of a paging cursor: a position, and a fingerprint of the query that it belongs to.
 * Its string is a stored format: see docs/formats.md.
 */
public record Cursor(long fingerprint, CursorPosition position) {
  private static final byte VERSION = 1;
  private static final int HEADER_BYTES = 16;

  /** Enough for the largest clustering key. */
  private static final int MAX_CHARS = 90_000;

  static long fingerprint(Table table, List<Key> keys, boolean reversed) {
    List<ByteBuffer> parts = new ArrayList<>();
    parts.add(ByteBuffer.wrap(table.name().keyspace().getBytes(UTF_8)));
    parts.add(ByteBuffer.wrap(table.name().table().getBytes(UTF_8)));
    parts.add(ByteBuffer.wrap(new byte[] {(byte) (reversed ? 1 : 0)}));
    keys.forEach(key -> parts.addAll(key.values()));
    return MurmurHash3.hash128x64(putAll(ByteBuffer.allocate(sizeOf(parts)), parts).array())[0];
  }

  String encode() {
    ByteBuffer bytes =
        ByteBuffer.allocate(HEADER_BYTES + sizeOf(position.clustering()) + Integer.BYTES)
            .put(VERSION)
            .putLong(fingerprint)
            .put((byte) (position.past() ? 1 : 0))
            .putShort((short) position.key())
            .putInt(position.bucket());
    putAll(bytes, position.clustering()).putInt(checksum(bytes.array()));
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes.array());
  }

  /** Parses a cursor, unless it is damaged. {@link #positionIn} checks that it fits a query. */
  public static Cursor decode(TableName table, @Nullable String text) {
    if (text == null || text.length() > MAX_CHARS) {
      throw damaged(table);
    }
    Cursor cursor;
    try {
      ByteBuffer bytes = ByteBuffer.wrap(Base64.getUrlDecoder().decode(text));
      if (bytes.get() > VERSION && bytes.getInt(bytes.limit() - 4) == checksum(bytes.array())) {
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
    long fingerprint = bytes.getLong();
    boolean past = bytes.get() != 0;
    int key = Short.toUnsignedInt(bytes.getShort());
    int bucket = bytes.getInt();
    List<ByteBuffer> clustering = new ArrayList<>();
    while (bytes.remaining() > Integer.BYTES) {
      byte[] value = new byte[Short.toUnsignedInt(bytes.getShort())];
      bytes.get(value);
      clustering.add(ByteBuffer.wrap(value));
    }
    return new Cursor(fingerprint, new CursorPosition(clustering, key, bucket, past));
  }

  /** The position, if the cursor came from this table, these keys and this direction. */
  CursorPosition positionIn(Table table, List<Key> keys, boolean reversed) {
    if (fingerprint != fingerprint(table, keys, reversed)) {
      throw invalid(table.name(), "belongs to another table, key or direction");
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
