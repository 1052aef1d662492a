package io.saltpan;

import java.util.List;
import java.util.Optional;

/**
 * Some rows of a {@link Scan}, and where it goes on.
 *
 * @param <T> the type of a row
 * @param items the rows; none only on the last page
 * @param rest the split that has the scan's other rows, for {@link Scan#split}; empty at the end
 */
public record ScanPage<T>(List<T> items, Optional<String> rest) {

  /** Makes a page with an unmodifiable copy of {@code items}. */
  public ScanPage {
    items = List.copyOf(items);
  }
}
