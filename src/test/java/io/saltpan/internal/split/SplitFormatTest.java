package io.saltpan.internal.split;

import static io.saltpan.testing.Refusals.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.InvalidCursorException;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.RangesByPeriod;
import io.saltpan.internal.scan.RowAddress;
import io.saltpan.internal.scan.TokenSpan;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.testing.OfflineTable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;

/** The strings of docs/formats.md, which another release must still read. */
class SplitFormatTest {
  private static final String STORED =
      "AQAAAAAAAAAAAAAAAAAAAAEAAAABAYAAAAAAAAABf_________8AAAACAIAAAAAAAAAAAAAAAAAAAASAAAAAAAAAAAEABWRhaWx5gAAAAAAAAAAAAAAEAAAACAAAAAAAAAPoAQAFZGFpbHkABAAAAAUABAAAACoAA2FubihnhgM";

  private static final KeyStructure SCORES =
      KeyStructure.of(
          new TableSchema(
              new TableName("games", "scores"),
              new UUID(0, 1),
              List.of(
                  new Column("board", DataTypes.TEXT, "text", false),
                  new Column("bucket", DataTypes.INT, "int", false)),
              List.of(
                  new Column("score", DataTypes.INT, "int", true),
                  new Column("player", DataTypes.TEXT, "text", false)),
              List.of(),
              0,
              0),
          Optional.of("bucket"),
          Optional.empty());

  private static final BucketMap RANGES =
      new BucketMap(
          RangesByPeriod.of(new BucketRange(0, 4)),
          Map.of(new Key(List.of(text("daily"))), RangesByPeriod.of(new BucketRange(4, 8, 1000))));

  private static final RowAddress ROW =
      new RowAddress(
          new Partition(List.of(text("daily"), integer(5))), List.of(integer(42), text("ann")));

  private static final Split SPLIT = new Split(1, RANGES, TokenSpan.RING, ROW, null);

  @Test
  void theDocumentedStringIsReadAndWritten() throws IOException {
    assertThat(SplitFormat.decode(SCORES, STORED)).isEqualTo(SPLIT);
    assertThat(SplitFormat.encode(SCORES, SPLIT)).isEqualTo(STORED);
    assertThat(Files.readString(Path.of("docs/formats.md"))).contains(STORED);
  }

  @Test
  void everyChangedCharacterAndEveryTruncationIsRefused() {
    for (int at = 0; at < STORED.length(); at++) {
      String start = STORED.substring(0, at);
      assertRefusedAs("damaged", start);
      assertRefusedAs("damaged", start + (char) (STORED.charAt(at) ^ 1) + STORED.substring(at + 1));
    }
  }

  @Test
  void aStringWithARightChecksumIsStillChecked() {
    BucketMap noRanges = new BucketMap(new RangesByPeriod(new TreeMap<>()), Map.of());
    BucketMap noBuckets = new BucketMap(RangesByPeriod.of(new BucketRange(0, 0)), Map.of());
    RowAddress notAnInt = new RowAddress(ROW.partition(), List.of(text("a"), text("ann")));
    for (Split wrong :
        List.of(
            new Split(0, RANGES, TokenSpan.RING, null, null),
            new Split(1, RANGES, new TokenSpan(2, 1), null, null),
            new Split(1, RANGES, new TokenSpan(Long.MIN_VALUE, Long.MAX_VALUE), null, null),
            new Split(1, RANGES, new TokenSpan(1, 2), ROW, null),
            new Split(1, noRanges, TokenSpan.RING, null, null),
            new Split(1, noBuckets, TokenSpan.RING, null, null),
            new Split(1, RANGES, TokenSpan.RING, notAnInt, null))) {
      assertRefusedAs("damaged", SplitFormat.encode(SCORES, wrong));
    }
  }

  @Test
  void aLaterVersionIsNamedAsSuch() {
    byte[] bytes = Base64.getUrlDecoder().decode(STORED);
    bytes[0] = 2;
    CRC32C crc = new CRC32C();
    crc.update(bytes, 0, bytes.length - 4);
    ByteBuffer.wrap(bytes).putInt(bytes.length - 4, (int) crc.getValue());

    assertRefusedAs("newer version", Base64.getUrlEncoder().withoutPadding().encodeToString(bytes));
  }

  @Test
  void aSplitTakesOnlyAsManyPassesAsItsStringMayHave() {
    Layout layout = new OfflineTable(1, 4).layout;
    Split split = SPLIT;
    while (split.passes() < Split.MAX_PASSES) {
      split = split.inAnotherPass(SCORES.name(), layout).advancedTo(ROW);
    }
    Split last = split;

    assertThat(SplitFormat.decode(SCORES, SplitFormat.encode(SCORES, last))).isEqualTo(last);
    assertThatThrownBy(() -> last.inAnotherPass(SCORES.name(), layout))
        .hasMessageContaining("Start the scan again");
  }

  @Test
  void splitsThatWouldFillTheHeapAreRefused() {
    assertRefused(
        "games.scores",
        () -> SplitFormat.encodeAll(SCORES, Collections.nCopies(Integer.MAX_VALUE, SPLIT)),
        "Ask for fewer");
  }

  private static void assertRefusedAs(String problem, String text) {
    assertThatThrownBy(() -> SplitFormat.decode(SCORES, text))
        .isInstanceOf(InvalidCursorException.class)
        .hasMessageStartingWith("games.scores: ")
        .hasMessageContaining(problem);
  }

  private static ByteBuffer text(String value) {
    return ByteBuffer.wrap(value.getBytes(UTF_8));
  }

  private static ByteBuffer integer(int value) {
    return ByteBuffer.allocate(Integer.BYTES).putInt(0, value);
  }
}
