package io.saltpan;

/** Too many recent calls on the same table and replicas failed, so this one was not tried. */
public final class CircuitOpenException extends SaltpanException {

  /** A refusal by an open circuit breaker. */
  public CircuitOpenException(String message) {
    super(message);
  }
}
