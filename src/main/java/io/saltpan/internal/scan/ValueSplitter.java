package io.saltpan.internal.scan;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.cql.ValueOrder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the values at which to cut a range of one clustering column into pieces, when reading it
 * whole meets the server's tombstone limit.
 */
final class ValueSplitter {

  /**
   * About how many pieces a range is cut into. A request that meets the tombstone limit costs the
   * server as much as a hundred that find nothing, so halving would fail too often.
   */
  static final int PIECES = 16;

  private static final int IPV4_BYTES = 4;
  private static final Set<DataType> NEVER_EMPTY =
      Set.of(DataTypes.TINYINT, DataTypes.SMALLINT, DataTypes.DATE, DataTypes.TIME);

  private ValueSplitter() {}

  /**
   * Values strictly between two others, in ascending order. A null end is open. There are none if
   * the ends are neighbours, or if the type is made of several values, as a tuple is.
   */
  static List<ByteBuffer> between(
      DataType type, @Nullable ByteBuffer low, @Nullable ByteBuffer high) {
    // The empty value comes before all others, and is not a number.
    if (high != null && !high.hasRemaining()) {
      return List.of();
    }
    ByteBuffer start = low != null && low.hasRemaining() ? low : null;
    List<ByteBuffer> candidates = candidates(type, start, high);
    if (candidates.isEmpty() && low != null) {
      return List.of();
    }
    // The candidates only affect speed. This check is what keeps pieces from overlapping.
    Comparator<ByteBuffer> order = ValueOrder.of(type);
    TreeSet<ByteBuffer> cuts = new TreeSet<>(order);
    for (ByteBuffer cut : candidates) {
      if ((low == null || order.compare(low, cut) < 0)
          && (high == null || order.compare(cut, high) < 0)) {
        cuts.add(cut);
      }
    }
    if (cuts.isEmpty() && low == null && high != null && mayBeEmpty(type)) {
      return List.of(ByteBuffer.allocate(0));
    }
    return List.copyOf(cuts);
  }

  private static boolean mayBeEmpty(DataType type) {
    return !NEVER_EMPTY.contains(type) && !candidates(type, null, null).isEmpty();
  }

  private static List<ByteBuffer> candidates(
      DataType type, @Nullable ByteBuffer low, @Nullable ByteBuffer high) {
    return switch (type.asCql(false, true)) {
      case "ascii" -> StringSplitter.ASCII.cuts(low, high);
      case "text" -> StringSplitter.TEXT.cuts(low, high);
      case "blob" -> StringSplitter.BLOB.cuts(low, high);
      case "varint" -> DecimalSplitter.VARINT.cuts(low, high);
      case "decimal" -> DecimalSplitter.DECIMAL.cuts(low, high);
      case "boolean" -> List.of(ByteBuffer.wrap(new byte[] {0}), ByteBuffer.wrap(new byte[] {1}));
      case "inet" -> withIpv4(NumberedValues.cutsOf(type, low, high));
      default -> NumberedValues.cutsOf(type, low, high);
    };
  }

  /** An IPv4 address comes just before the IPv6 addresses that start with its bytes. */
  private static List<ByteBuffer> withIpv4(List<ByteBuffer> ipv6) {
    List<ByteBuffer> both = new ArrayList<>(ipv6);
    ipv6.forEach(address -> both.add(address.slice(0, IPV4_BYTES)));
    return both;
  }
}
