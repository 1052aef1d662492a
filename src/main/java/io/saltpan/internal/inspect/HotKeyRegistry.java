package io.saltpan.internal.inspect;

import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.write.Write;
import io.saltpan.internal.write.Writer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Keeps a {@link HotKeyCounter} for each table, and feeds it the writes that users make.
 *
 * <p>A writer has one listener, so this one first tells {@code cache} of every write.
 */
public final class HotKeyRegistry implements Writer.Listener {
  private final Map<TableName, HotKeyCounter> counters = new ConcurrentHashMap<>();
  private final Consumer<Write> cache;

  public HotKeyRegistry(Consumer<Write> cache) {
    this.cache = cache;
  }

  @Override
  public void written(Write write, boolean copy) {
    cache.accept(write);
    if (!copy) {
      of(write.table().name()).written(write.key());
    }
  }

  public HotKeyCounter of(TableName table) {
    HotKeyCounter known = counters.get(table);
    return known != null
        ? known
        : counters.computeIfAbsent(table, name -> new HotKeyCounter(System::nanoTime));
  }

  public void forget(TableName table) {
    counters.remove(table);
  }
}
