package io.saltpan.internal.split;

import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.SchemaSnapshot;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.scan.Murmur3Token;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.table.Table;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Refuses a scan that could not be exact, or that the server would refuse. */
public final class ScanChecks {
  private ScanChecks() {}

  public static CompletableFuture<Void> require(Table table, Call call) {
    String level = Call.level(call.options(), call.session());
    if (level.endsWith("SERIAL")) {
      throw table.refuse(
          "a scan cannot read at %s, which the server allows only for one partition. Use QUORUM or LOCAL_QUORUM."
              .formatted(level));
    }
    requireUnmaskedKey(table);
    return Murmur3Token.isUsed(table.statements(), call)
        .thenAccept(
            used -> {
              if (!used) {
                throw new SaltpanException(
                    table.name()
                        + ": a scan needs Murmur3Partitioner, and the cluster has another. Read the keys with query(…).");
              }
            });
  }

  /** A query is told its key, but a scan has to read it to know a row's range and token. */
  static void requireUnmaskedKey(Table table) {
    SchemaSnapshot schema = table.catalog().schema().snapshot();
    Optional<Column> masked = schema.firstHidden(table.structure().key());
    if (masked.isPresent()) {
      throw table.refuse(
          "%s is masked for this role, so a scan cannot tell the keys apart. %s"
              .formatted(masked.get(), schema.unmaskAdvice()));
    }
  }
}
