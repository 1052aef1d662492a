package io.saltpan.internal.request;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class LearnedLimitsTest {
  private final AtomicLong now = new AtomicLong();
  private final LearnedLimits limits = new LearnedLimits(now::get);

  @Test
  void theSmallestRefusalCountsUntilItIsForgotten() {
    limits.pageSize.refused(5);
    limits.pageSize.refused(5000);
    now.addAndGet(LearnedLimits.REMEMBERED_FOR.toNanos());
    assertThat(limits.rowsPerPage()).isEqualTo(3);

    now.incrementAndGet();
    assertThat(limits.rowsPerPage()).isEqualTo(Integer.MAX_VALUE);
  }

  @Test
  void largerPagesAreTriedEverMoreSeldomWhileTheyHaveTooManyBytes() {
    limits.fitted(16);
    int refusals = 0;
    for (int page = 0; page < 1000; page++) {
      if (limits.rowsPerPage() > 16) {
        refusals++;
        limits.fitted(16);
      } else {
        limits.filled(16);
      }
    }
    assertThat(refusals).isBetween(2, 10);

    for (int page = 0; page < 1000 && limits.rowsPerPage() < 5000; page++) {
      limits.filled(limits.rowsPerPage());
    }
    assertThat(limits.rowsPerPage()).isGreaterThan(5000);
  }
}
