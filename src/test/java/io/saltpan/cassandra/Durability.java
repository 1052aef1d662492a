package io.saltpan.cassandra;

import java.util.List;
import java.util.Map;

/** What a node keeps when it is killed, and the settings that bring that about. */
enum Durability {
  /** Nothing for certain. Schema changes are not flushed, which makes them much quicker. */
  DISPOSABLE,

  /** Its schema and every write that it acknowledged. */
  SURVIVES_KILL;

  Map<String, String> settings() {
    return switch (this) {
      case DISPOSABLE -> Map.of("commitlog_sync", "periodic", "commitlog_sync_period", "10s");
      // A periodic log acknowledges writes before it marks them for replay.
      case SURVIVES_KILL -> Map.of("commitlog_sync", "batch");
    };
  }

  List<String> flags() {
    return List.of("-Dcassandra.unsafesystem=" + (this == DISPOSABLE));
  }
}
