package io.saltpan.internal.metrics;

import java.util.Locale;

/** The kind of a call, which tags its metrics and selects the read or the write circuit breaker. */
public enum Operation {
  GET(false),
  PAGE(false),
  STREAM(false),
  COUNT(false),
  INSPECT(false),
  PUT(true),
  PUT_ALL(true),
  DELETE(true),
  DELETE_ALL(true),
  BATCH(true),
  JOB(true);

  private final boolean writes;

  Operation(boolean writes) {
    this.writes = writes;
  }

  public boolean writes() {
    return writes;
  }

  String tag() {
    return name().toLowerCase(Locale.ROOT);
  }
}
