package io.saltpan.internal.facade;

import io.saltpan.BucketedTable;
import io.saltpan.Resize;
import io.saltpan.internal.table.LayoutValidator;

/** Checks that the command line makes before it asks its user. They write nothing. */
public final class HandleChecks {
  private HandleChecks() {}

  /** Refuses a resize that its table's definition rules out. */
  public static void refuseImpossible(Resize resize) {
    DefaultResize own = (DefaultResize) resize;
    own.refuseImpossible(own.handle().open.table, false);
  }

  /** Whether a sample has a row whose period is not the one that this handle gives it. Blocks. */
  public static boolean samplesWrongPeriod(BucketedTable<?> table) {
    MappedTable<?> open = ((TableHandle<?>) table).open;
    return LayoutValidator.samplesWrongPeriod(open.engine.session(), open.table);
  }
}
