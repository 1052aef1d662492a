package io.saltpan.testing;

import io.saltpan.internal.concurrent.Futures;
import java.util.BitSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;

/** A stream of events that is delivered at least once, as a Kafka partition is. */
public final class SimulatedSource {
  private final SimulatedNetwork network;
  private final BitSet acknowledged = new BitSet();

  public SimulatedSource(SimulatedNetwork network) {
    this.network = network;
  }

  /**
   * Delivers the events before position {@code end}, from at or before the first that is not
   * acknowledged, beside any earlier consumer.
   */
  public void consume(int end, int mostMicrosApart, IntFunction<CompletableFuture<Void>> consumer) {
    long time = network.now;
    int first = Math.max(0, acknowledged.nextClearBit(0) - network.random.nextInt(3));
    for (int position = first; position < end; position++) {
      int event = position;
      time += network.random.nextInt(mostMicrosApart);
      network.at(time, () -> deliver(consumer, event, 2));
    }
  }

  /** A failed event is sent again only after a while, and later ones are not held back for it. */
  private void deliver(IntFunction<CompletableFuture<Void>> consumer, int position, int retries) {
    Futures.onEnd(
        consumer.apply(position),
        (unused, error) -> {
          if (error == null) {
            acknowledged.set(position);
          } else if (retries > 0) {
            network.within(1_000_000, 1, () -> deliver(consumer, position, retries - 1));
          }
        });
  }
}
