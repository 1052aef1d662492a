package io.saltpan.internal.score;

import io.saltpan.internal.counter.Add;
import io.saltpan.internal.counter.SlotId;
import io.saltpan.internal.layout.Key;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Names a member that takes adds. Two are equal if their hashes are.
 *
 * @param hash what stands for the member in the table of adds
 * @param primaryKey its encoded values, of which those of {@code key} are the first
 */
public record MemberId(ByteBuffer hash, Key key, List<ByteBuffer> primaryKey) {

  public List<ByteBuffer> clustering() {
    return primaryKey.subList(key.values().size(), primaryKey.size());
  }

  /** This instance's own slot in the member, or a source's. */
  public SlotId slotOf(@Nullable String source) {
    return new SlotId(new Key(List.of(hash)), source);
  }

  /**
   * The member of an add whose slot is from {@link #slotOf}, in a table with this many key columns.
   */
  static MemberId of(Add add, int keyColumns) {
    return new MemberId(
        add.slot().counter().values().get(0), new Key(add.row().subList(0, keyColumns)), add.row());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof MemberId that && hash.equals(that.hash);
  }

  /**
   * Any four bytes of the hash will do, except the first, which members of one shard have in
   * common.
   */
  @Override
  public int hashCode() {
    return hash.getInt(hash.limit() - Integer.BYTES);
  }
}
