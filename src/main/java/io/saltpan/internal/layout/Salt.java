package io.saltpan.internal.layout;

import io.saltpan.internal.cql.CanonicalForm;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableName;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.ToIntFunction;
import org.apache.commons.codec.digest.MurmurHash3;

/** Chooses a row's bucket within a range. */
public sealed interface Salt {

  /** The columns whose values decide the bucket, in primary key order. */
  List<Column> spread();

  /** The salt's name in the stored layout, for a table that was declared with this range. */
  String describe(BucketRange range);

  /** The bucket for these values of {@link #spread}. */
  int bucket(List<ByteBuffer> values, BucketRange range);

  /** Whether a row's values tell which bucket it is in. */
  default boolean findsRows() {
    return true;
  }

  /** Saltpan's own salt. It is a stored format: see docs/formats.md. */
  record Hash(List<Column> spread) implements Salt {
    public static final String NAME = "murmur3";

    @Override
    public int bucket(List<ByteBuffer> values, BucketRange range) {
      return range.first() + Integer.remainderUnsigned(hash(values), range.count());
    }

    @Override
    public String describe(BucketRange range) {
      return NAME;
    }

    public int hash(List<ByteBuffer> values) {
      ByteBuffer[] canonical = new ByteBuffer[values.size()];
      int size = 0;
      for (int i = 0; i < canonical.length; i++) {
        canonical[i] = CanonicalForm.forHash(spread.get(i).type(), values.get(i));
        size += Integer.BYTES + canonical[i].remaining();
      }
      ByteBuffer input = ByteBuffer.allocate(size);
      for (ByteBuffer value : canonical) {
        input.putInt(value.remaining()).put(value.duplicate());
      }
      return MurmurHash3.hash32x86(input.array());
    }
  }

  /** A user's function, over decoded values. */
  record Custom(
      TableName table,
      String name,
      List<Column> spread,
      Codecs codecs,
      ToIntFunction<List<Object>> function)
      implements Salt {
    /** Stands for the function in a tool that has only its name. Reads then ask every bucket. */
    public static final ToIntFunction<List<Object>> UNKNOWN =
        values -> {
          throw new IllegalArgumentException(
              "The table's bucket function is only in its services' code.");
        };

    @Override
    public boolean findsRows() {
      return !function.equals(UNKNOWN);
    }

    @Override
    public String describe(BucketRange range) {
      return "function " + name + ", " + range.first() + " to " + range.last();
    }

    @Override
    public int bucket(List<ByteBuffer> values, BucketRange range) {
      // The function knows only the table's first range, so the ranges of a resize use the hash.
      if (range.fence() != BucketRange.NO_FENCE) {
        return new Hash(spread).bucket(values, range);
      }
      int bucket = function.applyAsInt(codecs.decodeKey(spread, values));
      if (!range.contains(bucket)) {
        throw table.refuse(
            "the function %s gave bucket %d, where no read would look. Keep it within %d to %d, or widen that range."
                .formatted(name, bucket, range.first(), range.last()));
      }
      return bucket;
    }
  }

  /** A random bucket for each put, so a row may be in any bucket. */
  record Random() implements Salt {
    @Override
    public boolean findsRows() {
      return false;
    }

    @Override
    public String describe(BucketRange range) {
      return "random, " + range.first() + " to " + range.last();
    }

    @Override
    public List<Column> spread() {
      return List.of();
    }

    @Override
    public int bucket(List<ByteBuffer> values, BucketRange range) {
      return range.first() + ThreadLocalRandom.current().nextInt(range.count());
    }
  }
}
