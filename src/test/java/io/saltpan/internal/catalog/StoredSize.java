package io.saltpan.internal.catalog;

import io.saltpan.internal.layout.Layout;

/** Measures a layout as format 2 stores it. */
public final class StoredSize {
  private StoredSize() {}

  /** In bytes. The cell's text is ASCII, and each name and value has four for its length. */
  public static int of(Layout layout) {
    return LayoutFormat2.write(layout).entrySet().stream()
        .mapToInt(entry -> entry.getKey().length() + entry.getValue().length() + 2 * Integer.BYTES)
        .sum();
  }
}
