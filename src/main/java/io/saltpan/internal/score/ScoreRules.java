package io.saltpan.internal.score;

import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.SaltpanException;
import io.saltpan.internal.counter.Add;
import io.saltpan.internal.counter.AddCombiner;
import io.saltpan.internal.counter.WriterLease;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableName;
import java.math.BigInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Decides which adds to a table's scores count: not repeats, and none that leaves the column's
 * range.
 *
 * @param failedWrites counts this instance's writes of slots that have failed
 */
public record ScoreRules(
    TableName table, Column score, AddCombiner combiner, AtomicLong failedWrites) {

  boolean fits(BigInteger value) {
    return value.bitLength() < Long.SIZE && IntegerValues.fits(score.type(), value.longValue());
  }

  /**
   * A number that stays the same while an instance holds its writer id and no write of it fails.
   */
  long streak(WriterLease.Turn turn) {
    return turn.owner().getLeastSignificantBits() + failedWrites.get();
  }

  void refuseOverflow(Add add) {
    combiner.refuse(
        add,
        table.refuse(
            "the add would take %s. Add less, or put the member.".formatted(outOfRange())));
  }

  /** For an add that is stored, and fits only without those that other instances made meanwhile. */
  void failOverflow(Add add) {
    combiner.refuse(
        add,
        new SaltpanException(
            "%s: adds that were made together take %s. Subtract from the member, or put it."
                .formatted(table, outOfRange()),
            null,
            true));
  }

  private String outOfRange() {
    return "%s out of the range of %s"
        .formatted(
            score,
            score.type().equals(DataTypes.VARINT) ? "a long" : "its type, " + score.declared());
  }
}
