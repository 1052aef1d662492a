package io.saltpan.internal.split;

import io.saltpan.InvalidCursorException;
import io.saltpan.internal.cql.RawBytes;
import io.saltpan.internal.cql.ValueValidator;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.RangesByPeriod;
import io.saltpan.internal.scan.RingPosition;
import io.saltpan.internal.scan.RowAddress;
import io.saltpan.internal.scan.TokenSpan;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import java.io.ByteArrayOutputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Turns a {@link Split} into a string and back. It is a stored format: see docs/formats.md. */
public final class SplitFormat {
  private static final byte VERSION = 1;

  /** Every split repeats the ranges of the keys that have their own, which may be thousands. */
  private static final long MAX_CHARS_OF_ALL = Runtime.getRuntime().maxMemory() / 4;

  private SplitFormat() {}

  /** Refuses splits whose strings would fill the heap. */
  public static List<String> encodeAll(KeyStructure structure, List<Split> splits) {
    long each = encode(structure, splits.get(0)).length();
    if (each * splits.size() > MAX_CHARS_OF_ALL) {
      throw structure.refuse(
          "%,d splits of %,d characters would take more than a quarter of the heap. Ask for fewer."
              .formatted(splits.size(), each));
    }
    return splits.stream().map(split -> encode(structure, split)).toList();
  }

  public static String encode(KeyStructure structure, Split split) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    UUID id = structure.schema().id();
    write(out, VERSION, 1);
    write(out, id.getMostSignificantBits(), Long.BYTES);
    write(out, id.getLeastSignificantBits(), Long.BYTES);
    write(out, split.parts(), Integer.BYTES);
    write(out, split.passes(), 1);
    writePasses(out, split);
    write(out, checksum(out.toByteArray(), out.size()), Integer.BYTES);
    return textOf(out.toByteArray());
  }

  private static void writePasses(ByteArrayOutputStream out, Split split) {
    if (split.earlier() != null) {
      writePasses(out, split.earlier());
    }
    write(out, split.tokens().first(), Long.BYTES);
    write(out, split.tokens().last(), Long.BYTES);
    List<BucketMap.Rule> rules = split.ranges().list();
    write(out, rules.size(), Integer.BYTES);
    for (BucketMap.Rule rule : rules) {
      writeValues(out, rule.key() == null ? null : rule.key().values());
      write(out, rule.fromPeriod(), Long.BYTES);
      write(out, rule.range().first(), Integer.BYTES);
      write(out, rule.range().count(), Integer.BYTES);
      write(out, rule.range().fence(), Long.BYTES);
    }
    RowAddress after = split.after();
    writeValues(
        out,
        after == null ? null : KeyStructure.concat(after.partition().values(), after.clustering()));
  }

  private static void writeValues(ByteArrayOutputStream out, @Nullable List<ByteBuffer> values) {
    write(out, values == null ? 0 : 1, 1);
    for (ByteBuffer value : values == null ? List.<ByteBuffer>of() : values) {
      write(out, value.remaining(), Short.BYTES);
      out.writeBytes(RawBytes.toArray(value));
    }
  }

  private static void write(ByteArrayOutputStream out, long number, int bytes) {
    for (int shift = Byte.SIZE * (bytes - 1); shift >= 0; shift -= Byte.SIZE) {
      out.write((int) (number >>> shift));
    }
  }

  /** Parses a split, unless it is damaged or belongs to another table. */
  public static Split decode(KeyStructure structure, @Nullable String text) {
    try {
      byte[] bytes = Base64.getUrlDecoder().decode(text == null ? "" : text);
      int length = bytes.length - Integer.BYTES;
      check(
          length > 0
              && textOf(bytes).equals(text)
              && ByteBuffer.wrap(bytes).getInt(length) == checksum(bytes, length));
      return read(structure, ByteBuffer.wrap(bytes, 0, length));
    } catch (InvalidCursorException e) {
      throw e;
    } catch (IllegalArgumentException | BufferUnderflowException e) {
      throw invalid(structure, "is damaged or incomplete");
    }
  }

  private static Split read(KeyStructure structure, ByteBuffer in) {
    int version = Byte.toUnsignedInt(in.get());
    if (version > VERSION) {
      throw invalid(structure, "comes from a newer version of Saltpan");
    }
    check(version == VERSION);
    if (!new UUID(in.getLong(), in.getLong()).equals(structure.schema().id())) {
      throw invalid(structure, "is not from a scan of this table, or the table was created anew");
    }
    int parts = in.getInt();
    int passes = in.get();
    check(parts > 0 && passes > 0 && passes <= Split.MAX_PASSES);
    Split split = readPass(structure, in, parts, null);
    for (int pass = 1; pass < passes; pass++) {
      split = readPass(structure, in, parts, split);
    }
    check(!in.hasRemaining());
    return split;
  }

  private static Split readPass(
      KeyStructure structure, ByteBuffer in, int parts, @Nullable Split earlier) {
    TokenSpan tokens = new TokenSpan(in.getLong(), in.getLong());
    check(TokenSpan.RING.contains(tokens.first()) && tokens.first() <= tokens.last());
    BucketMap ranges = readRanges(structure, in);
    List<ByteBuffer> values =
        readValues(KeyStructure.concat(structure.partition(), structure.clustering()), in);
    if (values == null) {
      return new Split(parts, ranges, tokens, null, earlier);
    }
    Partition partition = new Partition(values.subList(0, structure.partition().size()));
    check(tokens.contains(RingPosition.of(structure, partition).token()));
    RowAddress after =
        new RowAddress(partition, values.subList(partition.values().size(), values.size()));
    return new Split(parts, ranges, tokens, after, earlier);
  }

  private static BucketMap readRanges(KeyStructure structure, ByteBuffer in) {
    List<BucketMap.Rule> rules = new ArrayList<>();
    for (int left = in.getInt(); left > 0; left--) {
      List<ByteBuffer> key = readValues(structure.key(), in);
      long from = in.getLong();
      BucketRange range = new BucketRange(in.getInt(), in.getInt(), in.getLong());
      check(range.count() > 0 && range.last() >= range.first());
      rules.add(new BucketMap.Rule(key == null ? null : new Key(key), from, range));
    }
    BucketMap map = BucketMap.of(rules);
    check(
        coversAllPeriods(map.usual())
            && map.keys().values().stream().allMatch(SplitFormat::coversAllPeriods));
    return map;
  }

  private static boolean coversAllPeriods(RangesByPeriod ranges) {
    return ranges.ranges().containsKey(RangesByPeriod.ALWAYS);
  }

  private static @Nullable List<ByteBuffer> readValues(List<Column> columns, ByteBuffer in) {
    if (in.get() == 0) {
      return null;
    }
    List<ByteBuffer> values = new ArrayList<>();
    for (Column column : columns) {
      byte[] value = new byte[Short.toUnsignedInt(in.getShort())];
      in.get(value);
      check(ValueValidator.is(column, ByteBuffer.wrap(value)));
      values.add(ByteBuffer.wrap(value));
    }
    return values;
  }

  private static void check(boolean wellFormed) {
    if (!wellFormed) {
      throw new IllegalArgumentException();
    }
  }

  private static String textOf(byte[] bytes) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }

  private static int checksum(byte[] bytes, int length) {
    CRC32C crc = new CRC32C();
    crc.update(bytes, 0, length);
    return (int) crc.getValue();
  }

  private static InvalidCursorException invalid(KeyStructure structure, String problem) {
    return new InvalidCursorException(
        "%s: the split %s. Pass one from this table's scan() unchanged, or start the scan again."
            .formatted(structure.name(), problem));
  }
}
