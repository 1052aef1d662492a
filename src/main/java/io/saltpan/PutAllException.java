package io.saltpan;

/** A {@link BucketedTable#putAll} stopped part of the way. The cause says why. */
public final class PutAllException extends SaltpanException {
  private final long written;

  /** A failure after the first {@code written} rows. */
  public PutAllException(
      String message, Throwable cause, boolean mayHaveBeenApplied, long written) {
    super(message, cause, mayHaveBeenApplied);
    this.written = written;
  }

  /**
   * How many rows at the start of the input are known to be written. The rest are not: to finish,
   * skip this many and put all the others again, which is safe.
   */
  public long written() {
    return written;
  }
}
