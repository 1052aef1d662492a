package io.saltpan.internal.facade;

import com.datastax.oss.driver.api.core.CqlIdentifier;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Job;
import io.saltpan.Query;
import io.saltpan.internal.job.JobSteps;
import io.saltpan.internal.job.PeriodIndexer;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.resize.BoundsFitter;
import io.saltpan.internal.resize.TableImport;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.write.Condition;
import io.saltpan.internal.write.Write;
import java.util.Optional;
import java.util.concurrent.CompletionStage;

/** Implements {@link BucketedTable}. Puts, gets and deletes are in {@link TableHandle}. */
final class DefaultBucketedTable<T> extends TableHandle<T> implements BucketedTable<T> {
  DefaultBucketedTable(MappedTable<T> open, CallOptions options) {
    super(open, options);
  }

  @Override
  public Query<T> query(Object... key) {
    return rowsOf(key);
  }

  @Override
  public boolean putIfAbsent(T row) {
    return putIfAbsentCall(row).block();
  }

  @Override
  public CompletionStage<Boolean> putIfAbsentAsync(T row) {
    return putIfAbsentCall(row).async();
  }

  private UserCall<Boolean, Boolean> putIfAbsentCall(T row) {
    return newCall(
        Operation.CONDITION,
        call -> {
          Condition.checkAllowed(open.table, options);
          return open.withMapping(
              call,
              mapped -> {
                Write put =
                    write(mapped, row)
                        .orElseThrow(
                            () ->
                                open.table.refuse(
                                    "the row is past the retention, so it is no longer known whether it was put before. Leave it out."));
                return open.pan.writer.writeIf(put.onlyIf(Condition.ABSENT), call);
              });
        });
  }

  @Override
  public Job copyFrom(String table) {
    TableName source =
        TableName.parse(
            table, Optional.of(CqlIdentifier.fromInternal(open.table.name().keyspace())));
    return new DefaultJob(
        runner(), job -> TableImport.of(jobClient(), open.pan.writer, open.table, source, job));
  }

  @Override
  public Job fitBounds() {
    return new DefaultJob(runner(), job -> new BoundsFitter(jobClient(), open.table));
  }

  @Override
  public Job indexPeriods() {
    // Pages that were cached before may lack rows that only the index can find.
    return new DefaultJob(
        runner(),
        job ->
            JobSteps.finishing(new PeriodIndexer(jobClient(), open.table), open.pan.cache::clear));
  }

  @Override
  public DefaultBucketedTable<T> with(CallOptions overrides) {
    return new DefaultBucketedTable<>(open, overriddenBy(overrides));
  }
}
