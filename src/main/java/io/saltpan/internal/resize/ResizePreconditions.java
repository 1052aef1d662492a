package io.saltpan.internal.resize;

import io.saltpan.internal.table.Table;

/** Refuses a resize that a table's definition rules out, before any request is sent. */
public final class ResizePreconditions {
  private ResizePreconditions() {}

  /** Refuses a table whose buckets cannot change, or a handle that may not change them. */
  public static void requireResizable(Table table, boolean fixedLayout) {
    if (table.structure().bucket().isEmpty()) {
      throw table
          .name()
          .refuse("it has no bucket column. Create a table with one, and copyFrom this.");
    }
    if (table.isRandom()) {
      throw table
          .name()
          .refuse("with random buckets, rows have no home to move to. Write them to a new table.");
    }
    if (fixedLayout) {
      throw table
          .name()
          .refuse("its layout is fixed for this handle. Open it without fixedLayout().");
    }
  }

  /** Refuses a table that other clients may be using, since they would not follow a resize. */
  public static void refuseAdopted(Table table) {
    if (table.layout().settings().adopted()) {
      throw table
          .name()
          .refuse(
              "it had rows before Saltpan first opened it, and a client that computes its own buckets would lose sight of them. Once none is left, add noOtherClients().");
    }
  }
}
