package io.saltpan.internal.index;

import io.saltpan.internal.merge.RowOrder;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.period.Timeline;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The period index's record of a {@code deleteAll}, which stands in for its tombstones in the
 * periods that it did not visit.
 *
 * @param rows bounded only on the first clustering column
 * @param timestamp in microseconds
 * @param madeAt in epoch milliseconds. A later TRUNCATE voids it, as it would its tombstones.
 */
public record RangeDelete(Slice rows, long timestamp, long madeAt) {
  private static final byte UNBOUNDED = 0;
  private static final byte INCLUSIVE = 1;
  private static final byte EXCLUSIVE = 2;

  /** Whether a tombstone in the row's own partition would hide a write of it. */
  public boolean hides(List<ByteBuffer> clustering, long writtenAt, RowOrder order) {
    return writtenAt <= timestamp && rows.locate(clustering, order) == 0;
  }

  /** Whether its range may include rows of a period. */
  public boolean overlaps(long period, Timeline timeline) {
    Slice.Bound lower = rows.lower();
    Slice.Bound upper = rows.upper();
    return (lower == null
            || timeline.timeOf(List.of(lower.value())) < timeline.startMillis(period + 1))
        && (upper == null || timeline.latestBelow(upper) >= timeline.startMillis(period));
  }

  /** The bounds and {@link #madeAt}, in a stored format: see docs/formats.md. */
  ByteBuffer encodeRows() {
    int size =
        2
            + Long.BYTES
            + rows.values().stream().mapToInt(value -> Short.BYTES + value.remaining()).sum();
    ByteBuffer bytes = ByteBuffer.allocate(size);
    put(rows.lower(), bytes);
    put(rows.upper(), bytes);
    return bytes.putLong(madeAt).flip();
  }

  private static void put(Slice.@Nullable Bound bound, ByteBuffer bytes) {
    if (bound == null) {
      bytes.put(UNBOUNDED);
    } else {
      bytes
          .put(bound.inclusive() ? INCLUSIVE : EXCLUSIVE)
          .putShort((short) bound.value().remaining())
          .put(bound.value().duplicate());
    }
  }

  static RangeDelete decode(ByteBuffer rows, long timestamp) {
    ByteBuffer bytes = rows.duplicate();
    return new RangeDelete(
        new Slice(List.of(), nextBound(bytes), nextBound(bytes)), timestamp, bytes.getLong());
  }

  private static Slice.@Nullable Bound nextBound(ByteBuffer bytes) {
    byte kind = bytes.get();
    if (kind == UNBOUNDED) {
      return null;
    }
    byte[] value = new byte[Short.toUnsignedInt(bytes.getShort())];
    bytes.get(value);
    return new Slice.Bound(ByteBuffer.wrap(value), kind == INCLUSIVE);
  }
}
