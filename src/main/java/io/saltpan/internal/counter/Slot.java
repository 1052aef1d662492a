package io.saltpan.internal.counter;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One writer's part of a counter. It is stored in one cell, so that a replica has all of a version
 * or none of it. That is a stored format: see docs/formats.md. Times are in epoch milliseconds.
 *
 * @param name that of a leased writer or of a source, that of a source's {@link #startRow}, or
 *     {@link #RESET}
 * @param started when the counter last began from zero, as far as the writer knew
 * @param total the sum of this writer's adds since then
 * @param position the last that a source has added, or {@link #NO_POSITION}
 * @param expires when the counter ends, or {@link #NEVER}
 * @param earlier the sum of a source's adds before {@code started}, which may wrap around
 */
public record Slot(
    String name, long started, long total, long position, long expires, long earlier) {
  /** The name of the row that voids all slots which started before its own {@code started}. */
  public static final String RESET = "";

  public static final long NO_POSITION = -1;
  public static final long NEVER = Long.MAX_VALUE;

  private static final String SOURCE = "source:";
  private static final String WRITER = "writer:";
  private static final String START = "start:";
  private static final int FIELD_BYTES = Integer.BYTES + Long.BYTES;
  private static final int CELL_BYTES = 5 * FIELD_BYTES;
  private static final int ELEMENT_BYTES = Integer.BYTES + CELL_BYTES;

  public static String ofSource(String source) {
    return SOURCE + source;
  }

  static String ofWriter(String dataCentre, int id) {
    return WRITER + dataCentre + ":" + id;
  }

  static String ofStart(String sourceSlot) {
    return START + sourceSlot;
  }

  /** The slot whose start this row records, or null if it is another kind of row. */
  @Nullable String startedSlot() {
    return name.startsWith(START) ? name.substring(START.length()) : null;
  }

  /** The row that records where this source's slot, which has no adds yet, starts. */
  Slot startRow() {
    return new Slot(ofStart(name), started, 0, position, expires, earlier);
  }

  /**
   * One start from two that a source's consumers recorded after the same reset. It has the events
   * of both, and is void as soon as either would be.
   */
  public Slot joinedWith(Slot otherStart) {
    Slot first = otherStart.position < position ? otherStart : this;
    return new Slot(
        name,
        Math.min(started, otherStart.started),
        0,
        first.position,
        Math.min(expires, otherStart.expires),
        first.earlier);
  }

  /** The sum of a source's adds up to its position, through all resets. */
  long runningTotal() {
    return earlier + total;
  }

  /** From a row's three columns, or null if Saltpan cannot have written them. */
  static @Nullable Slot decode(
      ByteBuffer rawName, @Nullable ByteBuffer state, @Nullable ByteBuffer starts) {
    String name = UTF_8.decode(rawName.duplicate()).toString();
    if (name.startsWith(START + SOURCE)) {
      return starts == null ? null : decodeStarts(name, starts);
    }
    boolean known = name.equals(RESET) || name.startsWith(SOURCE) || name.startsWith(WRITER);
    return known && state != null ? decodeCell(name, state) : null;
  }

  /** A set is the number of its elements, and then the length and the bytes of each. */
  private static @Nullable Slot decodeStarts(String name, ByteBuffer set) {
    if (set.remaining() % ELEMENT_BYTES != Integer.BYTES) {
      return null;
    }
    Slot joined = null;
    for (int at = set.position() + Integer.BYTES; at < set.limit(); at += ELEMENT_BYTES) {
      Slot start = decodeCell(name, set.slice(at + Integer.BYTES, CELL_BYTES));
      if (start == null) {
        return null;
      }
      joined = joined == null ? start : joined.joinedWith(start);
    }
    return joined;
  }

  private static @Nullable Slot decodeCell(String name, ByteBuffer cell) {
    if (cell.remaining() != CELL_BYTES) {
      return null;
    }
    Slot slot =
        new Slot(
            name, field(cell, 0), field(cell, 1), field(cell, 2), field(cell, 3), field(cell, 4));
    return slot.expires > 0 ? slot : null;
  }

  private static long field(ByteBuffer cell, int index) {
    return cell.getLong(cell.position() + index * FIELD_BYTES + Integer.BYTES);
  }

  /** A tuple of five {@code bigint}, or for a start row a set of one such tuple. */
  ByteBuffer encode() {
    ByteBuffer cell =
        startedSlot() == null
            ? ByteBuffer.allocate(CELL_BYTES)
            : ByteBuffer.allocate(Integer.BYTES + ELEMENT_BYTES).putInt(1).putInt(CELL_BYTES);
    for (long field : new long[] {started, total, position, expires, earlier}) {
      cell.putInt(Long.BYTES).putLong(field);
    }
    return cell.flip();
  }
}
