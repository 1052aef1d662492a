package io.saltpan.internal.catalog;

import io.saltpan.internal.layout.Layout;

/** The right to use one revision of a layout, for a while after a read last found it current. */
public interface Lease {

  Layout layout();

  boolean isValid();
}
