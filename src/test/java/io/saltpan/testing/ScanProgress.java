package io.saltpan.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.Scan;
import io.saltpan.ScanPage;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A scan that is read page by page, and keeps nothing between pages but its rows and strings. */
public final class ScanProgress<T> {
  private final List<T> rows = new ArrayList<>();
  private List<String> unfinished;

  public ScanProgress(List<String> splits) {
    unfinished = splits;
  }

  /** Reads one page of each unfinished split. */
  public ScanProgress<T> advance(Scan<T> scan, int k) {
    List<String> rests = new ArrayList<>();
    for (String split : unfinished) {
      ScanPage<T> page = scan.split(split).first(k);
      assertThat(page.items()).hasSizeLessThanOrEqualTo(k);
      rows.addAll(page.items());
      page.rest().ifPresent(rests::add);
    }
    unfinished = rests;
    return this;
  }

  /** Divides what is left of each split. */
  public ScanProgress<T> divide(Scan<T> scan, int n) {
    unfinished =
        unfinished.stream().flatMap(split -> scan.split(split).splits(n).stream()).toList();
    return this;
  }

  /** All rows, with the rest read in pages. */
  public List<T> finishInPages(Scan<T> scan, int k) {
    while (!unfinished.isEmpty()) {
      advance(scan, k);
    }
    return rows;
  }

  /** All rows, with the rest read as streams. The pages can still go on. */
  public List<T> withStreamedRest(Scan<T> scan) {
    return Stream.concat(
            rows.stream(), unfinished.stream().flatMap(split -> scan.split(split).stream()))
        .toList();
  }
}
