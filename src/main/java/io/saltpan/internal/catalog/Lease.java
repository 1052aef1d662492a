package io.saltpan.internal.catalog;

import io.saltpan.internal.layout.Layout;

/** The right to use one revision of a layout for a limited time: see {@link LeaseKeeper}. */
public interface Lease {

  Layout layout();

  boolean isValid();
}
