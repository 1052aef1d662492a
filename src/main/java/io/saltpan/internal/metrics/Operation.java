package io.saltpan.internal.metrics;

import java.util.Locale;

/** The kind of a call, which tags its metrics and selects the read or the write circuit breaker. */
public enum Operation {
  GET,
  PAGE,
  STREAM,
  SCAN,
  COUNT,
  RANK,
  INSPECT,
  PUT,
  PUT_ALL,
  UPDATE,
  CONDITION,
  ADD,
  RESET,
  DELETE,
  DELETE_ALL,
  BATCH,
  JOB;

  public boolean writes() {
    return this != GET
        && this != PAGE
        && this != STREAM
        && this != SCAN
        && this != COUNT
        && this != RANK
        && this != INSPECT;
  }

  String tag() {
    return name().toLowerCase(Locale.ROOT);
  }
}
