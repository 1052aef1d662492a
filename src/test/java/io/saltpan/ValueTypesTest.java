package io.saltpan;

import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Two reads share their work if their options are equal, so equality must see every option. */
class ValueTypesTest {

  @Test
  void callOptionsAreEqualExactlyWhenEveryOptionIs() {
    CallOptions none = CallOptions.none();
    assertEachEqualsOnlyItsCopy(
        () ->
            List.of(
                none,
                none.withTtl(Duration.ofDays(1)),
                none.withTimestamp(Instant.EPOCH),
                none.withConsistency(ConsistencyLevel.ALL),
                none.withExecutionProfile("slow"),
                none.withDeadline(Duration.ofDays(1)),
                none.withNullsUnset(false)));
  }

  @Test
  void periodsAreEqualExactlyWhenEverySettingIs() {
    Function<ZonedDateTime, ?> label = ZonedDateTime::getYear;
    Function<Long, Instant> time = Instant::ofEpochMilli;
    assertEachEqualsOnlyItsCopy(
        () ->
            List.of(
                Periods.months(),
                Periods.months(3),
                Periods.isoWeeks(),
                Periods.every(Duration.ofDays(7)),
                Periods.months(12).asEpoch(TimeUnit.SECONDS),
                Periods.every(Duration.ofDays(1)),
                Periods.months().in(ZoneId.of("Europe/Paris")),
                Periods.months().from(Instant.EPOCH),
                Periods.months().labelled(label),
                Periods.months().timedBy(Long.class, time)));
  }

  private static void assertEachEqualsOnlyItsCopy(Supplier<List<Object>> make) {
    List<Object> values = make.get();
    List<Object> copies = make.get();
    for (int i = 0; i < values.size(); i++) {
      Object copy = copies.get(i);
      assertThat(values.stream().filter(copy::equals)).hasSize(1);
      assertThat(values.get(i)).isEqualTo(copy).hasSameHashCodeAs(copy);
    }
  }
}
