package io.saltpan.internal.cql;

import com.datastax.oss.driver.api.core.type.VectorType;
import io.saltpan.internal.cql.CompositeValues.PartReader;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;

/** Compares non-empty tuples, UDTs, collections and vectors as the server does, part by part. */
final class CompositeOrder {
  private CompositeOrder() {}

  /** Tuples and UDTs. A null field sorts first, and missing trailing fields count as null. */
  static Comparator<ByteBuffer> ofFields(List<Comparator<ByteBuffer>> fields) {
    return (a, b) -> compareParts(fields, new PartReader(a), new PartReader(b));
  }

  /** Lists and sets, whose entries have one part, and maps, whose entries have two. */
  static Comparator<ByteBuffer> ofEntries(List<Comparator<ByteBuffer>> parts) {
    return (a, b) -> {
      PartReader left = new PartReader(a);
      PartReader right = new PartReader(b);
      int leftSize = left.nextInt();
      int rightSize = right.nextInt();
      for (int i = Math.min(leftSize, rightSize); i > 0; i--) {
        int order = compareParts(parts, left, right);
        if (order != 0) {
          return order;
        }
      }
      return Integer.compare(leftSize, rightSize);
    };
  }

  static Comparator<ByteBuffer> ofVector(VectorType type, Comparator<ByteBuffer> elements) {
    int width = CompositeValues.width(type.getElementType());
    return (a, b) -> {
      PartReader left = new PartReader(a);
      PartReader right = new PartReader(b);
      for (int i = 0; i < type.getDimensions(); i++) {
        int order = elements.compare(left.nextElement(width), right.nextElement(width));
        if (order != 0) {
          return order;
        }
      }
      return 0;
    };
  }

  private static int compareParts(
      List<Comparator<ByteBuffer>> parts, PartReader left, PartReader right) {
    for (Comparator<ByteBuffer> part : parts) {
      ByteBuffer a = left.nextPart();
      ByteBuffer b = right.nextPart();
      int order =
          a == null || b == null ? Boolean.compare(a != null, b != null) : part.compare(a, b);
      if (order != 0) {
        return order;
      }
    }
    return 0;
  }
}
