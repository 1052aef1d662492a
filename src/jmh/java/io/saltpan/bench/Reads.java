package io.saltpan.bench;

import com.datastax.oss.driver.api.core.ProtocolVersion;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.type.codec.registry.CodecRegistry;
import com.datastax.oss.driver.internal.core.cql.DefaultRow;
import com.datastax.oss.driver.internal.core.cql.EmptyColumnDefinitions;
import com.datastax.oss.protocol.internal.util.collection.NullAllowingImmutableList;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Makes what a read gets back from its buckets, out of the driver's own classes. */
final class Reads {
  private Reads() {}

  /** Rows with distinct keys, spread at random over the buckets and sorted within each. */
  static List<List<Row>> create(KeyKind kind, int buckets, int rows, Random random) {
    List<List<List<Object>>> keys =
        Stream.<List<List<Object>>>generate(ArrayList::new).limit(buckets).toList();
    Stream.generate(() -> kind.create(random, rows))
        .distinct()
        .limit(rows)
        .forEach(key -> keys.get(random.nextInt(buckets)).add(key));

    List<List<Row>> read = new ArrayList<>();
    for (List<List<Object>> bucket : keys) {
      bucket.sort(Comparator.comparing(key -> kind.decoder.apply(row(cells(key)))));
      // As in the driver, a page's cells are allocated in order, and then wrapped in rows.
      List<List<ByteBuffer>> page = new ArrayList<>();
      for (List<Object> key : bucket) {
        List<Object> values = new ArrayList<>(key);
        values.add(KeyKind.uuid(random));
        values.add("x".repeat(random.nextInt(40, 120)));
        page.add(cells(values));
      }
      read.add(page.stream().map(Reads::row).collect(Collectors.toCollection(ArrayList::new)));
    }
    return read;
  }

  private static Row row(List<ByteBuffer> cells) {
    return new DefaultRow(EmptyColumnDefinitions.INSTANCE, cells);
  }

  private static List<ByteBuffer> cells(List<Object> values) {
    NullAllowingImmutableList.Builder<ByteBuffer> cells =
        NullAllowingImmutableList.builder(values.size());
    for (Object value : values) {
      ByteBuffer encoded =
          CodecRegistry.DEFAULT.codecFor(value).encode(value, ProtocolVersion.DEFAULT);
      byte[] bytes = new byte[encoded.remaining()];
      encoded.get(bytes);
      cells.add(ByteBuffer.wrap(bytes));
    }
    return cells.build();
  }
}
