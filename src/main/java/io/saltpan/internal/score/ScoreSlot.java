package io.saltpan.internal.score;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One writer's part of a member's score, or how far one source has come. It is one cell, so that a
 * replica has all of a version or none of it, and is a stored format: see docs/formats.md.
 *
 * @param writes how often a writer has stored adds in this generation, or zero for a source
 * @param total the sum of a writer's adds in this generation that have no source
 * @param streak from {@link ScoreRules#streak}, or zero for a source
 * @param events by the names of their sources' slots. A source's slot has only its own.
 */
public record ScoreSlot(
    String name,
    Generation generation,
    long writes,
    long total,
    long streak,
    Map<String, EventRange> events) {
  private static final int FIXED_BYTES = 8 * Long.BYTES + 1;
  private static final int RANGE_BYTES = Integer.BYTES + 4 * Long.BYTES;

  static ScoreSlot ofSource(String name, Generation generation, EventRange range) {
    return new ScoreSlot(name, generation, 0, 0, 0, Map.of(name, range));
  }

  boolean isOfSource() {
    return events.containsKey(name);
  }

  /** Null if Saltpan cannot have written the cell. */
  static @Nullable ScoreSlot decode(String name, ByteBuffer cell) {
    ByteBuffer in = cell.duplicate();
    try {
      Generation generation =
          new Generation(
              in.getLong(), in.getLong(), in.getLong(), in.getLong(), in.getLong(), in.get() != 0);
      return new ScoreSlot(
          name, generation, in.getLong(), in.getLong(), in.getLong(), decodeEvents(in));
    } catch (BufferUnderflowException | IndexOutOfBoundsException e) {
      return null;
    }
  }

  private static Map<String, EventRange> decodeEvents(ByteBuffer in) {
    Map<String, EventRange> events = new HashMap<>(0);
    while (in.hasRemaining()) {
      int length = in.getInt();
      String source = UTF_8.decode(in.slice(in.position(), length)).toString();
      in.position(in.position() + length);
      events.put(
          source,
          new EventRange(
              new EventRange.Point(in.getLong(), in.getLong()),
              new EventRange.Point(in.getLong(), in.getLong())));
    }
    return events;
  }

  ByteBuffer encode() {
    int bytes = FIXED_BYTES;
    for (String source : events.keySet()) {
      bytes += RANGE_BYTES + source.getBytes(UTF_8).length;
    }
    ByteBuffer cell =
        ByteBuffer.allocate(bytes)
            .putLong(generation.born())
            .putLong(generation.joined())
            .putLong(generation.base())
            .putLong(generation.expires())
            .putLong(generation.origin())
            .put((byte) (generation.shown() ? 1 : 0))
            .putLong(writes)
            .putLong(total)
            .putLong(streak);
    events.forEach(
        (source, range) -> {
          byte[] text = source.getBytes(UTF_8);
          cell.putInt(text.length)
              .put(text)
              .putLong(range.after().position())
              .putLong(range.after().total())
              .putLong(range.last().position())
              .putLong(range.last().total());
        });
    return cell.flip();
  }

  ScoreSlot in(Generation other) {
    return new ScoreSlot(name, other, writes, total, streak, events);
  }

  ScoreSlot withWrites(long number) {
    return new ScoreSlot(name, generation, number, total, streak, events);
  }

  ScoreSlot withEvents(Map<String, EventRange> others) {
    return new ScoreSlot(name, generation, writes, total, streak, Map.copyOf(others));
  }
}
