package io.saltpan.internal.job;

import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.internal.layout.Partition;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PartitionFeedTest {
  private static final List<Partition> ALL =
      IntStream.range(0, 5).mapToObj(PartitionFeedTest::partition).toList();

  private static Partition partition(int key) {
    return new Partition(List.of(ByteBuffer.wrap(new byte[] {(byte) key})));
  }

  @Test
  void aListGoesOnFromItsCheckpoint() {
    assertThat(PartitionFeed.listed(ALL::stream, partition(3)).next()).isEqualTo(ALL.subList(3, 5));
  }

  @Test
  void aListThatNoLongerHasItsCheckpointStartsAgain() {
    assertThat(PartitionFeed.listed(ALL::stream, partition(9)).next()).isEqualTo(ALL);
  }
}
