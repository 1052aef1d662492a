package io.saltpan.internal.facade;

import io.saltpan.CallOptions;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.score.MemberId;
import io.saltpan.internal.score.ScoreAdder;
import io.saltpan.internal.write.Lifetime;
import org.jspecify.annotations.Nullable;

/** Makes the calls for a ranking handle's adds, and refuses those that the ranking cannot take. */
final class RankingAdds implements AddCall.AddCalls {
  private final MappedTable<?> open;
  private final MappedRanking<?> ranking;
  private final ScoreAdder adder;
  private final AddCall.AddTarget target;

  RankingAdds(MappedTable<?> open, MappedRanking<?> ranking, CallOptions options) {
    this.open = open;
    this.ranking = ranking;
    this.adder = open.pan.scores.of(open.table, options);
    this.target =
        new AddCall.AddTarget(
            open,
            AddCall.optionsFrom(options),
            adder.combiner(),
            adder::createTables,
            adder::store);
  }

  @Override
  public AddCall of(@Nullable String source, long position, long amount, Object[] primaryKey) {
    Column score = ranking.ranked().score();
    if (!IntegerValues.isInteger(score.type())) {
      throw open.table.refuse(
          "cannot add to %s (%s), since only whole numbers sum exactly. Rank by a bigint of cents or the like, or put the totals."
              .formatted(score, score.declared()));
    } else if (target.options().timestamp().isPresent()) {
      throw open.table.refuse(
          "an add takes no timestamp, since it goes on from the last put. Remove withTimestamp(…), and use from(…) for events that may come twice.");
    } else if (target
        .options()
        .ttl()
        .map(Lifetime::seconds)
        .filter(Lifetime::mayBeRefused)
        .isPresent()) {
      // The slot would be stored with that expiry, and no later sum of the member could be.
      throw open.table.refuse(
          "an add takes no TTL that ends after January 2038 or lasts over 20 years, since the server may refuse it. Shorten the TTL, or make it zero for none.");
    }
    MemberId member = adder.member(open.primaryKey(primaryKey));
    // A key's adds share their requests, so one that cannot be placed must not get among them.
    open.table.checkPlace(member.key(), 0, member.clustering(), Long.MAX_VALUE);
    return new AddCall(target, member.slotOf(source), member.primaryKey(), amount, position);
  }
}
