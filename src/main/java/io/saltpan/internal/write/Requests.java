package io.saltpan.internal.write;

import io.saltpan.internal.request.Request;
import io.saltpan.internal.request.Stamp;
import io.saltpan.internal.request.Template;
import java.util.ArrayList;
import java.util.List;

/** Turns placed mutations into requests. */
final class Requests {

  /** How many attempts a write with a non-frozen list has timestamps for: see {@link Stamp}. */
  static final int LIST_ATTEMPTS = 8;

  private Requests() {}

  /**
   * One logged batch, or else unlogged ones of one partition each.
   *
   * @param given whether the caller chose the timestamp
   */
  static List<Request> of(List<Placed> placed, boolean logged, long timestamp, boolean given) {
    List<Request> requests = new ArrayList<>();
    for (List<Placed> batch : logged ? List.of(placed) : Placed.byPartition(placed)) {
      requests.add(request(batch, logged, timestamp, given));
    }
    return requests;
  }

  /**
   * A timestamp that the caller gave cannot step, so a list written with one is sent only once, and
   * first undoes what an earlier call with that timestamp added.
   */
  private static Request request(
      List<Placed> batch, boolean logged, long timestamp, boolean given) {
    List<Template.Bound> statements = new ArrayList<>(batch.size());
    List<Integer> buckets = new ArrayList<>(1);
    boolean lists = false;
    for (Placed placed : batch) {
      if (placed.mutation() instanceof Mutation.Put put && Statements.addsToList(put)) {
        lists = true;
        if (given) {
          statements.add(Statements.undoLists(put, placed.bucket()));
        }
      }
      if (placed.mutation() instanceof Mutation.Compound compound) {
        statements.addAll(Statements.ofCompound(compound, placed.bucket()));
      } else {
        statements.add(Statements.of(placed.mutation(), placed.bucket()));
      }
      if (logged || buckets.isEmpty()) {
        buckets.add(placed.bucket());
      }
    }
    Stamp stamp =
        lists ? Stamp.stepping(timestamp, given ? 1 : LIST_ATTEMPTS) : Stamp.pinned(timestamp);
    return new Request.Write(buckets, statements, logged, stamp);
  }
}
