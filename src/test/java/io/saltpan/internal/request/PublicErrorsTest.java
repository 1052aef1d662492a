package io.saltpan.internal.request;

import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.DriverTimeoutException;
import io.saltpan.DeadlineExceededException;
import io.saltpan.OverloadException;
import io.saltpan.PutAllException;
import io.saltpan.RequestFailedException;
import io.saltpan.SaltpanException;
import java.util.List;
import org.junit.jupiter.api.Test;

class PublicErrorsTest {
  private final Throwable refusal = new DriverTimeoutException("from the driver");
  private final SaltpanException internal = new ListTooLongException("k.t", refusal);

  @Test
  void anInternalErrorKeepsItsMessageCauseAndStackTrace() {
    RuntimeException error = PublicErrors.of(internal);

    assertThat(error).isExactlyInstanceOf(SaltpanException.class).hasMessage(internal.getMessage());
    assertThat(error.getCause()).isSameAs(refusal);
    assertThat(error.getStackTrace()).isEqualTo(internal.getStackTrace());
  }

  @Test
  void publicErrorsAroundAnInternalOneKeepAllThatTheySay() {
    List<SaltpanException> errors =
        List.of(
            new SaltpanException("Failed.", internal, true),
            new OverloadException("Full.", internal, false),
            new RequestFailedException("Failed.", internal, true, "k.t", List.of(2, 3)),
            new DeadlineExceededException("Late.", internal, false, "k.t", List.of(4)),
            new PutAllException("Stopped.", internal, true, 7));
    for (SaltpanException original : errors) {
      original.addSuppressed(new SaltpanException("Another bucket.", internal, false));
      RuntimeException error = PublicErrors.of(original);

      assertThat(error).hasSameClassAs(original).hasMessage(original.getMessage());
      assertThat(error.getCause()).isExactlyInstanceOf(SaltpanException.class);
      assertThat(error.getCause().getCause()).isSameAs(refusal);
      assertThat(error.getSuppressed()[0].getCause()).isExactlyInstanceOf(SaltpanException.class);
      assertThat(((SaltpanException) error).mayHaveBeenApplied())
          .isEqualTo(original.mayHaveBeenApplied());
      if (original instanceof RequestFailedException failed) {
        assertThat(((RequestFailedException) error).table()).isEqualTo("k.t");
        assertThat(((RequestFailedException) error).buckets()).isEqualTo(failed.buckets());
      } else if (error instanceof PutAllException partial) {
        assertThat(partial.written()).isEqualTo(7);
      }
    }
  }

  @Test
  void aCallersMistakeHasNoInternalCause() {
    RuntimeException error = PublicErrors.of(new IllegalArgumentException("Refused.", internal));

    assertThat(error).isExactlyInstanceOf(IllegalArgumentException.class).hasMessage("Refused.");
    assertThat(error.getCause()).isExactlyInstanceOf(SaltpanException.class);
  }

  @Test
  void anErrorWithNothingInternalIsNotCopied() {
    SaltpanException error = new SaltpanException("Failed.", refusal, true);

    assertThat(PublicErrors.of(error)).isSameAs(error);
  }
}
