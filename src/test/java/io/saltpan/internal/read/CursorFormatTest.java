package io.saltpan.internal.read;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.detach.AttachmentPoint;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.index.PeriodIndex;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Salt;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.table.TableDefinition;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** The vector of docs/formats.md. A change here would void the cursors that clients hold. */
class CursorFormatTest {
  private static final String VECTOR = "AZWaIKxkmdzeAQAAAAAAAAAEAAAAKgADYW5uTI_Cyw";

  @Test
  void theDocumentedCursor() {
    Table table = scores();
    List<Key> keys = List.of(new Key(List.of(UTF_8.encode("daily"))));
    CursorPosition gap =
        new CursorPosition(
            List.of(ByteBuffer.allocate(4).putInt(0, 42), UTF_8.encode("ann")), 0, 0, true);

    assertThat(Cursor.at(Cursor.fingerprint(table, keys, false), gap).encode()).isEqualTo(VECTOR);
    assertThat(Cursor.decode(table.name(), VECTOR).positionIn(table, keys, false)).isEqualTo(gap);
    assertThat(Path.of("docs/formats.md")).content(UTF_8).contains(VECTOR);
  }

  @Test
  void theDocumentedCursorsOfVersion2() {
    Table table = scores();
    Cursor row = Cursor.decode(table.name(), VECTOR);
    Cursor.Remainder periods =
        new Cursor.Remainder(new Timeline.PeriodRange(20_000, Long.MAX_VALUE), false);

    Map.of(
            "ApWaIKxkmdzeAJazAHk", Cursor.at(row.fingerprint(), null),
            "ApWaIKxkmdzeAQAAAAAAAE4gf_________8BAAAAAAAAAAQAAAAqAANhbm409_WM", row.with(periods))
        .forEach(
            (text, cursor) -> {
              assertThat(cursor.encode()).isEqualTo(text);
              assertThat(Cursor.decode(table.name(), text)).isEqualTo(cursor);
              assertThat(Path.of("docs/formats.md")).content(UTF_8).contains(text);
            });
  }

  private static Table scores() {
    TableName name = new TableName("games", "scores");
    List<Column> key = List.of(new Column("board", DataTypes.TEXT, "text", false));
    List<Column> clustering =
        List.of(
            new Column("score", DataTypes.INT, "int", true),
            new Column("player", DataTypes.TEXT, "text", false));
    KeyStructure structure =
        KeyStructure.of(
            new TableSchema(name, new UUID(0, 0), key, clustering, List.of(), 0, 0),
            Optional.empty(),
            Optional.empty());
    return new Table(
        structure,
        new Salt.Hash(List.of()),
        TableDefinition.PLAIN.timelineOf(
            structure, new Codecs(name, AttachmentPoint.NONE), Clock.systemUTC()),
        null,
        new PeriodIndex(structure.schema()));
  }
}
