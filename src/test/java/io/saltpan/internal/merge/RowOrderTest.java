package io.saltpan.internal.merge;

import static com.datastax.oss.driver.api.core.type.DataTypes.INT;
import static com.datastax.oss.driver.api.core.type.DataTypes.TEXT;
import static io.saltpan.internal.merge.Values.EMPTY;
import static io.saltpan.internal.merge.Values.encode;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.datastax.oss.driver.api.core.cql.Row;
import java.util.List;
import org.junit.jupiter.api.Test;

class RowOrderTest {
  private final RowOrder order = new RowOrder(List.of(INT, TEXT), List.of(true, false));

  @Test
  void appliesEachColumnsDirection() {
    assertThat(order.compare(row(2, "z"), row(1, "a"))).isNegative();
    assertThat(order.compare(row(1, "z"), row(1, "a"))).isPositive();
    assertThat(order.compare(row(1, "a"), row(1, "a"))).isZero();
  }

  @Test
  void reversesEveryColumn() {
    RowOrder reversed = order.reversed();

    assertThat(List.of(reversed.descending(0), reversed.descending(1)))
        .containsExactly(false, true);
    assertThat(reversed.compare(row(2, "z"), row(1, "a"))).isPositive();
    assertThat(reversed.compare(row(1, "z"), row(1, "a"))).isNegative();
  }

  @Test
  void putsEmptyValuesLastInADescendingColumn() {
    assertThat(order.compare(0, EMPTY, encode(INT, Integer.MIN_VALUE))).isPositive();
    assertThat(order.compare(1, EMPTY, encode(TEXT, "\0"))).isNegative();
  }

  @Test
  void takesTheNullsOfAStaticRowAsEmpty() {
    assertThat(order.compare(Values.row(null, null), Values.row(EMPTY, EMPTY))).isZero();
  }

  @Test
  void tiesAllRowsWithoutClusteringColumns() {
    assertThat(new RowOrder(List.of(), List.of()).compare(row(1, "a"), row(2, "b"))).isZero();
  }

  @Test
  void needsADirectionForEachColumn() {
    assertThatIllegalArgumentException().isThrownBy(() -> new RowOrder(List.of(INT), List.of()));
  }

  private static Row row(int first, String second) {
    return Values.row(encode(INT, first), encode(TEXT, second));
  }
}
