package io.saltpan.internal.merge;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.cql.RawBytes;
import java.nio.ByteBuffer;

/**
 * Computes the merge's {@linkplain KeyCoder codes} for a column that is ordered by its bytes, such
 * as text. Five bytes would tie too often, so a digit has twelve: five in the code and seven in its
 * tail. The column's last place stands for all remaining bytes.
 */
final class BytesCoder extends ColumnCoder {
  private static final int DIGIT_BYTES = 12;

  private final int lastDigit;

  BytesCoder(int column, int firstPlace, int places, boolean descending) {
    super(column, firstPlace, descending);
    this.lastDigit = places - 1;
  }

  @Override
  long difference(Row a, Row b) {
    ByteBuffer x = cell(a);
    ByteBuffer y = cell(b);
    int mismatch = RawBytes.mismatch(x, y);
    if (mismatch < 0) {
      return KeyCoder.EQUAL;
    }
    int digit = Math.min(mismatch / DIGIT_BYTES, lastDigit);
    boolean ordered = (RawBytes.at(x, mismatch) ^ flip) < (RawBytes.at(y, mismatch) ^ flip);
    long code =
        KeyCoder.code(firstPlace + digit, digit < lastDigit ? value(ordered ? y : x, digit) : 0);
    return ordered ? code : -code;
  }

  @Override
  void encodePlain(CodedRows batch) {
    ByteBuffer base = cell(batch.row(0));
    long baseValue = value(base, 0);
    long baseTail = tail(base, 0);
    for (int i = 1; i < batch.size(); i++) {
      ByteBuffer cell = cell(batch.row(i));
      long value = value(cell, 0);
      long tail = tail(cell, 0);
      if (((value ^ baseValue) | (tail ^ baseTail)) != 0) {
        batch.codes[i] = KeyCoder.code(firstPlace, value);
        batch.tails[i] = tail;
      } else {
        encodeAfterSharedStart(batch, i, base, cell);
      }
      base = cell;
      baseValue = value;
      baseTail = tail;
    }
  }

  private void encodeAfterSharedStart(
      CodedRows batch, int index, ByteBuffer base, ByteBuffer cell) {
    int mismatch = RawBytes.mismatch(base, cell);
    int digit = mismatch / DIGIT_BYTES;
    if (mismatch >= 0 && digit < lastDigit) {
      batch.codes[index] = KeyCoder.code(firstPlace + digit, value(cell, digit));
      batch.tails[index] = tail(cell, digit);
    }
  }

  @Override
  long tail(Row row, int place) {
    int digit = place - firstPlace;
    return digit < lastDigit ? tail(cell(row), digit) : 0;
  }

  private long tail(ByteBuffer cell, int digit) {
    return (RawBytes.word(cell, digit * DIGIT_BYTES + KeyCoder.VALUE_BITS / 8) ^ flip) >>> 8;
  }

  private long value(ByteBuffer cell, int digit) {
    return (RawBytes.word(cell, digit * DIGIT_BYTES) ^ flip) >>> (Long.SIZE - KeyCoder.VALUE_BITS);
  }
}
