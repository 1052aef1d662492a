package io.saltpan.internal.period;

import static java.util.Objects.requireNonNull;

import io.saltpan.Periods;
import java.time.Duration;
import java.time.Instant;
import java.time.Period;
import java.time.ZoneId;
import java.util.Map;
import java.util.Optional;

/** Converts periods to and from the settings of a stored definition: see docs/formats.md. */
public final class StoredPeriods {
  private static final String ISO_WEEK = "iso-week";
  private static final String MONTH = "month";
  private static final String MONTHS = " months";

  private StoredPeriods() {}

  static String length(Periods periods) {
    if (!(periods.length() instanceof Period calendar)) {
      return periods.length().toString();
    }
    long months = calendar.toTotalMonths();
    if (months == 0) {
      return ISO_WEEK;
    }
    return months == 1 ? MONTH : months + MONTHS;
  }

  /** The pattern or epoch format of the period column, if it has one. */
  public static Optional<String> periodFormat(Periods periods) {
    Object label = periods.label().orElse(null);
    if (label instanceof EpochFormat.StartNumber number) {
      return Optional.of(number.format().text());
    }
    return label instanceof PatternLabel formatted
        ? Optional.of(formatted.pattern())
        : Optional.empty();
  }

  /** The format of the column that dates a row, if that is an integer since 1970. */
  public static Optional<EpochFormat> timeFormat(Periods periods) {
    Object function = periods.time().map(time -> (Object) time.function()).orElse(null);
    return function instanceof EpochFormat format ? Optional.of(format) : Optional.empty();
  }

  /**
   * Whether the periods need no function of the user's, so that {@link #parse} can rebuild them.
   */
  public static boolean canRebuild(Periods periods) {
    return periods.label().isPresent() == periodFormat(periods).isPresent()
        && periods.time().isPresent() == timeFormat(periods).isPresent();
  }

  public static Periods parse(Map<String, String> stored) {
    Periods periods =
        ofLength(requireNonNull(stored.get("period")))
            .in(ZoneId.of(stored.get("time-zone")))
            .from(Instant.parse(stored.get("period-origin")));
    String time = stored.get("time-format");
    if (time != null) {
      periods = periods.timedByEpoch(EpochFormat.named(time).orElseThrow().unit());
    }
    String format = stored.get("period-format");
    if (format == null) {
      return periods;
    }
    Optional<EpochFormat> epoch = EpochFormat.named(format);
    return epoch.isPresent() ? periods.asEpoch(epoch.get().unit()) : periods.formatted(format);
  }

  private static Periods ofLength(String text) {
    if (text.endsWith(MONTHS)) {
      return Periods.months(Integer.parseInt(text.replace(MONTHS, "")));
    }
    return switch (text) {
      case MONTH -> Periods.months();
      case ISO_WEEK -> Periods.isoWeeks();
      default -> Periods.every(Duration.parse(text));
    };
  }
}
