package io.saltpan.internal.read;

/**
 * What a consumer asks of a {@link RowSource}.
 *
 * @param rows how many it wants
 * @param room about how many may be fetched and held meanwhile
 */
public record Demand(int rows, int room) {

  /** For a page, whose rows are all going to be held anyway. */
  public static Demand of(int rows) {
    return new Demand(rows, Integer.MAX_VALUE);
  }

  boolean isPage() {
    return room == Integer.MAX_VALUE;
  }
}
