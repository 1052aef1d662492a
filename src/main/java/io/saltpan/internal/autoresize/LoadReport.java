package io.saltpan.internal.autoresize;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.ProtocolVersion;
import com.datastax.oss.driver.api.core.data.TupleValue;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.TupleType;
import com.datastax.oss.driver.api.core.type.codec.TypeCodec;
import com.datastax.oss.driver.api.core.type.codec.TypeCodecs;
import io.saltpan.internal.cql.RawBytes;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.load.KeyRate;
import io.saltpan.internal.load.KeyRates;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What an instance publishes of a table's load, or the sum of that over several instances.
 *
 * @param latest the writes since its last report, by which keys are resized
 * @param writes the writes of late, for {@code hotKeys()}
 * @param reads the reads of late
 */
public record LoadReport(KeyRates latest, KeyRates writes, KeyRates reads) {
  /** Each of the three lists has the hottest keys that fit into this many bytes. */
  private static final int MAX_LATEST_BYTES = 32 * 1024;

  private static final int MAX_RECENT_BYTES = 4 * 1024;

  /** A longer key would crowd out the others. It is never published, and so never resized. */
  private static final int MAX_KEY_BYTES = 2 * 1024;

  private static final int ENTRY_OVERHEAD = 40;

  /** A key's values, or null for the total; its rate; its leading row; and that row's lead. */
  private static final TupleType ENTRY =
      DataTypes.tupleOf(
          DataTypes.frozenListOf(DataTypes.BLOB), DataTypes.FLOAT, DataTypes.INT, DataTypes.FLOAT);

  private static final TypeCodec<List<List<TupleValue>>> CODEC =
      TypeCodecs.listOf(TypeCodecs.listOf(TypeCodecs.tupleOf(ENTRY)));

  public static LoadReport sum(Collection<LoadReport> reports) {
    return new LoadReport(
        KeyRates.sum(reports.stream().map(LoadReport::latest).toList()),
        KeyRates.sum(reports.stream().map(LoadReport::writes).toList()),
        KeyRates.sum(reports.stream().map(LoadReport::reads).toList()));
  }

  /** The bytes that are stored: see docs/formats.md. */
  ByteBuffer encode() {
    List<List<TupleValue>> lists =
        List.of(
            entries(latest, MAX_LATEST_BYTES),
            entries(writes, MAX_RECENT_BYTES),
            entries(reads, MAX_RECENT_BYTES));
    return requireNonNull(CODEC.encode(lists, ProtocolVersion.V4));
  }

  private static List<TupleValue> entries(KeyRates rates, int maxBytes) {
    List<TupleValue> entries = new ArrayList<>();
    entries.add(ENTRY.newValue().setFloat(1, (float) rates.total()));
    int bytes = 0;
    for (Key key : rates.hottest(maxBytes / ENTRY_OVERHEAD)) {
      if (key.bytes() <= MAX_KEY_BYTES && bytes + key.bytes() + ENTRY_OVERHEAD <= maxBytes) {
        bytes += key.bytes() + ENTRY_OVERHEAD;
        KeyRate rate = rates.of(key);
        entries.add(
            ENTRY
                .newValue()
                .setList(0, key.values(), ByteBuffer.class)
                .setFloat(1, (float) rate.rate())
                .setInt(2, rate.row())
                .setFloat(3, (float) rate.lead()));
      }
    }
    return entries;
  }

  static LoadReport decode(ByteBuffer bytes) {
    List<List<TupleValue>> lists = requireNonNull(CODEC.decode(bytes, ProtocolVersion.V4));
    return new LoadReport(rates(lists.get(0)), rates(lists.get(1)), rates(lists.get(2)));
  }

  private static KeyRates rates(List<TupleValue> entries) {
    Map<Key, KeyRate> keys = new HashMap<>();
    for (TupleValue entry : entries.subList(1, entries.size())) {
      // Copied, or a key that is kept would keep the whole answer in memory.
      List<ByteBuffer> values =
          requireNonNull(entry.getList(0, ByteBuffer.class)).stream()
              .map(value -> ByteBuffer.wrap(RawBytes.toArray(value)))
              .toList();
      keys.put(new Key(values), new KeyRate(entry.getFloat(1), entry.getInt(2), entry.getFloat(3)));
    }
    return new KeyRates(entries.get(0).getFloat(1), keys);
  }
}
