package io.saltpan.internal.score;

import io.saltpan.internal.counter.Slot;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One writer's or one source's part of a member's score. It is one cell, so that a replica has all
 * of a version or none of it, and is a stored format: see docs/formats.md.
 *
 * @param writes how often a writer has stored adds in this generation, those of sources included. A
 *     source's own is zero: instances may cut its events into different batches.
 * @param total the sum of its adds in this generation
 * @param position the last that a source has added in any generation, or {@link Slot#NO_POSITION}
 * @param streak from {@link ScoreRules#streak}, or zero for a source
 */
public record ScoreSlot(
    String name, Generation generation, long writes, long total, long position, long streak) {
  private static final int CELL_BYTES = 9 * Long.BYTES + 1;

  /** Null if Saltpan cannot have written the cell. */
  static @Nullable ScoreSlot decode(String name, ByteBuffer cell) {
    if (cell.remaining() != CELL_BYTES) {
      return null;
    }
    ByteBuffer in = cell.duplicate();
    Generation generation =
        new Generation(
            in.getLong(), in.getLong(), in.getLong(), in.getLong(), in.getLong(), in.get() != 0);
    return new ScoreSlot(name, generation, in.getLong(), in.getLong(), in.getLong(), in.getLong());
  }

  /**
   * Of two cells with one timestamp the server keeps the greater, and so the later generation's.
   */
  ByteBuffer encode() {
    return ByteBuffer.allocate(CELL_BYTES)
        .putLong(generation.born())
        .putLong(generation.joined())
        .putLong(generation.base())
        .putLong(generation.expires())
        .putLong(generation.origin())
        .put((byte) (generation.shown() ? 1 : 0))
        .putLong(writes)
        .putLong(total)
        .putLong(position)
        .putLong(streak)
        .flip();
  }

  ScoreSlot in(Generation other) {
    return new ScoreSlot(name, other, writes, total, position, streak);
  }

  ScoreSlot withWrites(long number) {
    return new ScoreSlot(name, generation, number, total, position, streak);
  }
}
