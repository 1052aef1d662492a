package io.saltpan.internal.autoresize;

import io.saltpan.internal.layout.Key;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Remembers when each spread key last needed each number of buckets. It is stored now and then, so
 * that an instance which takes over the decisions knows for how long a key has been cool.
 */
final class PeakHistory {
  private static final int ENTRY_BYTES = 2 * Long.BYTES + Integer.BYTES;

  /** Bounds what is stored to 400 KB. Of more, the oldest needs are left out. */
  private static final int MAX_STORED = 20_000;

  /**
   * By a key's {@link Key#shortHash} and a count, when it last needed that, in epoch milliseconds.
   */
  private final Map<Long, Map<Integer, Long>> needed = new HashMap<>();

  void add(long keyHash, int count, long at) {
    needed.computeIfAbsent(keyHash, unused -> new HashMap<>()).merge(count, at, Math::max);
  }

  /** The most buckets that a key has needed since a time, and at least one. */
  int peakSince(Key key, long time) {
    return needed.getOrDefault(key.shortHash(), Map.of()).entrySet().stream()
        .filter(entry -> entry.getValue() >= time)
        .mapToInt(Map.Entry::getKey)
        .max()
        .orElse(1);
  }

  void forgetBefore(long time) {
    needed.values().forEach(own -> own.values().removeIf(at -> at < time));
    needed.values().removeIf(Map::isEmpty);
  }

  /** The bytes that are stored: see docs/formats.md. */
  ByteBuffer encode() {
    record Need(long keyHash, int count, long at) {}
    List<Need> all = new ArrayList<>();
    needed.forEach((hash, own) -> own.forEach((count, at) -> all.add(new Need(hash, count, at))));
    all.sort(Comparator.comparingLong(Need::at).reversed());
    ByteBuffer bytes = ByteBuffer.allocate(Math.min(all.size(), MAX_STORED) * ENTRY_BYTES);
    all.stream()
        .limit(MAX_STORED)
        .forEach(need -> bytes.putLong(need.keyHash()).putInt(need.count()).putLong(need.at()));
    return bytes.flip();
  }

  void addAll(ByteBuffer stored) {
    ByteBuffer bytes = stored.duplicate();
    while (bytes.remaining() >= ENTRY_BYTES) {
      add(bytes.getLong(), bytes.getInt(), bytes.getLong());
    }
  }
}
