package io.saltpan.internal.autoresize;

import io.saltpan.internal.layout.Key;
import java.util.Locale;

/**
 * What {@code autoResize} makes of one key.
 *
 * @param from the buckets that it has
 * @param to the buckets that it should have
 * @param rate its writes a second
 */
record Decision(Key key, Reason reason, int from, int to, double rate) {
  /** Why a key changes, or why it stays although it is due. */
  enum Reason {
    HOT("grow", "it is hot"),
    COOL("shrink", "it has long been cool"),
    NO_ROWS("remove", "no row lies under its rule"),
    EXPIRED("remove", "all rows under its rule have expired"),
    ONE_ROW("most of its writes go to one row, which no number of buckets can spread"),
    SET_BY_HAND("a person set its count"),
    AT_MAXIMUM("it has the most buckets that autoResize may give"),
    REPORT_ONLY("autoResize only reports"),
    PAUSED("autoResize is paused"),
    NODE_DOWN("a node is down"),
    OTHER_RESIZE("another resize is under way"),
    LAYOUT_FULL("the keys with rules of their own fill the stored definition"),
    REFUSED("the change was refused");

    /** What is done with the key, as the metrics name it. */
    final String action;

    final String text;

    Reason(String action, String text) {
      this.action = action;
      this.text = text;
    }

    Reason(String text) {
      this("leave", text);
    }

    String tag() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  Decision withReason(Reason other) {
    return new Decision(key, other, from, to, rate);
  }
}
