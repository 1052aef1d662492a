package io.saltpan.cli;

import io.saltpan.HotKey;
import io.saltpan.internal.autoresize.LoadTable;
import io.saltpan.internal.cql.ValueText;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;

/** Prints the hottest keys that the table's instances publish. */
@Command(
    name = "hot-keys",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = "Lists the keys that instances with autoResize write and read most.",
    footer = {"", "Example:", "  hot-keys chat.inbox"})
final class HotKeysCommand extends TableCommand {
  @Override
  void run(StoredTable stored) {
    if (stored.layout.automatic().watched()) {
      // hotKeys() would pass over a missing grant, and show only this process, which has no load.
      stored.requireReadable(LoadTable.definitionIn(stored.name.keyspace()).name());
    }
    List<HotKey> keys = stored.open().hotKeys();
    if (json) {
      print(keys);
    } else {
      terminal()
          .printTable(
              List.of("key", "writes/s", "share", "reads/s", "buckets", ""),
              keys.stream().map(HotKeysCommand::cells).toList());
    }
    if (keys.isEmpty()) {
      terminal()
          .err()
          .println(
              "No instance publishes any load on it. They do with autoResize, also when that only reports, once the table is upgraded.");
    }
  }

  private static List<String> cells(HotKey key) {
    return List.of(
        ValueText.ofKey(key.key()),
        String.format(Locale.ROOT, "%,.1f", key.writesPerSecond()),
        String.format(Locale.ROOT, "%.0f%%", 100 * key.share()),
        String.format(Locale.ROOT, "%,.1f", key.readsPerSecond()),
        Integer.toString(key.buckets()),
        key.onOneRow() ? "mostly one row" : "");
  }
}
