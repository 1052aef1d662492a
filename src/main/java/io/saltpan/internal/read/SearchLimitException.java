package io.saltpan.internal.read;

import io.saltpan.SaltpanException;

/** A read has searched as many empty partitions as it may. */
public final class SearchLimitException extends SaltpanException {
  SearchLimitException(String message) {
    super(message);
  }
}
