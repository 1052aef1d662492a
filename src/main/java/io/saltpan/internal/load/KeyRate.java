package io.saltpan.internal.load;

/**
 * How often one key is used, and how much of that goes to one row.
 *
 * <p>The row is found by the majority vote of Boyer and Moore: each use of another row cancels one
 * of the leading row. A row with all uses leads by all of them, and one with three quarters by
 * half.
 *
 * @param row a hash of the values that choose the leading row's bucket
 * @param lead in the same unit as {@code rate}
 */
public record KeyRate(double rate, int row, double lead) {
  public static final KeyRate NONE = new KeyRate(0, 0, 0);

  public KeyRate plus(KeyRate other) {
    double both = rate + other.rate;
    return row == other.row
        ? new KeyRate(both, row, lead + other.lead)
        : new KeyRate(both, lead >= other.lead ? row : other.row, Math.abs(lead - other.lead));
  }

  public KeyRate times(double factor) {
    return new KeyRate(rate * factor, row, lead * factor);
  }

  public boolean isMostlyOneRow() {
    return lead > rate / 2;
  }
}
