package io.saltpan.internal.counter;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.function.LongUnaryOperator;

/**
 * One writer's part of a counter. It is a row with one cell, so that a replica has all of a version
 * or none of it, and is a stored format: see docs/formats.md. Times are in epoch milliseconds.
 *
 * @param name that of a leased writer or of a source, or {@link #RESET}
 * @param started when the counter last began from zero, as far as the writer knew
 * @param total the sum of this writer's adds since then
 * @param position the last that a source has added, or {@link #NO_POSITION}
 * @param expires when the counter ends, or {@link #NEVER}
 */
public record Slot(String name, long started, long total, long position, long expires) {
  /** The name of the row that voids all slots which started before its own {@code started}. */
  public static final String RESET = "";

  public static final long NO_POSITION = -1;
  public static final long NEVER = Long.MAX_VALUE;

  private static final int FIELD_BYTES = Integer.BYTES + Long.BYTES;

  static String ofSource(String source) {
    return "source:" + source;
  }

  static String ofWriter(String dataCentre, int id) {
    return "writer:" + dataCentre + ":" + id;
  }

  /** From a row's name and cell. */
  public static Slot decode(ByteBuffer name, ByteBuffer cell) {
    LongUnaryOperator field =
        index -> cell.getLong(cell.position() + (int) index * FIELD_BYTES + Integer.BYTES);
    return new Slot(
        UTF_8.decode(name.duplicate()).toString(),
        field.applyAsLong(0),
        field.applyAsLong(1),
        field.applyAsLong(2),
        field.applyAsLong(3));
  }

  /** The cell: a tuple of four {@code bigint}. */
  ByteBuffer encode() {
    ByteBuffer cell = ByteBuffer.allocate(4 * FIELD_BYTES);
    for (long field : new long[] {started, total, position, expires}) {
      cell.putInt(Long.BYTES).putLong(field);
    }
    return cell.flip();
  }
}
