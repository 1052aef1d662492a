package io.saltpan.internal.layout;

/** The right to use one revision of a layout, for a while after a read last found it current. */
public interface Lease {

  Layout layout();

  boolean isValid();
}
