package io.saltpan.ranking;

import static io.saltpan.ranking.Boards.BOARD;
import static io.saltpan.ranking.Boards.PLAYERS;
import static io.saltpan.ranking.Boards.at;
import static io.saltpan.ranking.Boards.open;
import static io.saltpan.ranking.Boards.player;
import static io.saltpan.testing.Db.SESSION;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.TableName;
import io.saltpan.ranking.Boards.Player;
import io.saltpan.testing.Db;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.apache.commons.codec.digest.MurmurHash3;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Pins the side table and the cursors that docs/formats.md describes. */
class RankingFormatTest {
  private final Saltpan pan = Saltpan.builder(SESSION).build();

  @AfterEach
  void close() {
    pan.close();
  }

  private static List<String> rows(String cql, Object... values) {
    return SESSION
        .execute(cql, values)
        .map(
            row ->
                IntStream.range(0, row.size())
                    .mapToObj(i -> "" + row.getObject(i))
                    .collect(Collectors.joining(" ")))
        .all();
  }

  @Test
  void theSideTableHasTheseColumnsAndNotes() {
    String table = Db.table(PLAYERS + " WITH gc_grace_seconds = 1000");
    open(pan, table);
    String side = table.substring(table.indexOf('.') + 1) + "_ranking";
    String where = " WHERE keyspace_name = ? AND table_name = ?";

    assertThat(
            rows(
                "SELECT kind, position, column_name, type, clustering_order FROM system_schema.columns"
                    + where,
                Db.KEYSPACE,
                side))
        .containsExactlyInAnyOrder(
            "partition_key 0 board text none",
            "partition_key 1 bucket int none",
            "clustering 0 saltpan_indexed boolean asc",
            "clustering 1 score_ceiling int desc",
            "clustering 2 saltpan_loose boolean asc",
            "clustering 3 id int asc",
            "regular -1 saltpan_score int none",
            "regular -1 saltpan_level tinyint none",
            "regular -1 saltpan_moves smallint none",
            "regular -1 saltpan_deleted boolean none");
    assertThat(
            rows(
                "SELECT read_repair, gc_grace_seconds FROM system_schema.tables" + where,
                Db.KEYSPACE,
                side))
        .containsExactly("NONE 1000");
    Row notes =
        SESSION
            .execute(
                "SELECT notes FROM " + Db.KEYSPACE + ".saltpan_layouts WHERE table_name = ?", side)
            .one();
    assertThat(((Map<?, ?>) notes.getObject(0)).keySet()).isEqualTo(Set.of("table", "complete"));
  }

  @Test
  void aLongNameIsShortened() {
    String name = "a_table_whose_name_leaves_no_room_for_a_suffix";
    SESSION.execute("CREATE TABLE " + Db.KEYSPACE + "." + name + " " + PLAYERS);

    open(pan, Db.KEYSPACE + "." + name);

    String hash = "%08x".formatted(MurmurHash3.hash32x86(name.getBytes(UTF_8)));
    assertThat(
            rows(
                "SELECT table_name FROM system_schema.tables WHERE keyspace_name = ?", Db.KEYSPACE))
        .contains("a_table_whose_name_leaves_no_ro_" + hash + "_ranking");
  }

  @Test
  void writesLeaveTheseRows() {
    String table = Db.table(PLAYERS);
    Ranking<Player> ranking =
        pan.table(table, Player.class).buckets("bucket", 1).openRanking("score");
    for (int step = 0; step <= 8; step++) {
      at(ranking, 10 + step).put(player(1, 1000 + step));
    }
    at(ranking, 20).put(new Player(BOARD, 2, null, 1010));
    at(ranking, 30).put(player(3, 5));
    at(ranking, 31).delete(BOARD, 3);

    assertThat(
            rows(
                """
                SELECT saltpan_indexed, score_ceiling, saltpan_loose, id, saltpan_score, saltpan_level,
                  saltpan_moves, WRITETIME(saltpan_level), WRITETIME(saltpan_deleted)
                FROM\s"""
                    + table
                    + "_ranking"))
        .containsExactly(
            // The slot of the column "name".
            "false 11486412 true 2 null null null null 20",
            "false 0 false 1 1008 44 8 18 null",
            "false 0 false 2 1010 0 0 20 null",
            "false 0 false 3 null null null null 31",
            "true 1010 false 2 null 0 null 20 null",
            "true 1010 true 1 null 44 null 18 null");
  }

  @Test
  void anAddLeavesTheseSlots() throws NoSuchAlgorithmException {
    String table = Db.table(PLAYERS);
    Ranking<Player> ranking = open(pan, table);
    long put = System.currentTimeMillis() * 1000;
    at(ranking, put).put(player(7, 40));
    ranking.from("games", 9).add(2, BOARD, 7);

    String id =
        SchemaReader.read(SESSION, TableName.parse(table, Optional.empty())).id().toString();
    ByteBuffer member = hash(id, "score", BOARD, "\0\0\0\7");
    Row row =
        SESSION
            .execute(
                "SELECT saltpan_slots FROM "
                    + table
                    + "_ranking_adds WHERE key_hash = ? AND shard = ? AND member_hash = ?",
                hash(id, "score", BOARD),
                member.get(0) & 15,
                member)
            .one();
    String generation =
        "%016x8000000000000000%016x7fffffffffffffff%016x01".formatted(put, 40, put + 1);
    String dataCentre = SESSION.getMetadata().getNodes().values().iterator().next().getDatacenter();
    Map<String, ByteBuffer> slots = row.getMap(0, String.class, ByteBuffer.class);
    long streak = slots.get("writer:" + dataCentre + ":0").getLong(57);
    String events = "0000000c736f757263653a67616d6573%016x%016x%016x%016x".formatted(-1L, 0, 9, 2);
    assertThat(slots)
        .isEqualTo(
            Map.of(
                "source:games",
                bytes(generation + "%016x%016x%016x".formatted(0, 0, 0) + events),
                "writer:" + dataCentre + ":0",
                bytes(generation + "%016x%016x%016x".formatted(2, 0, streak) + events)));
    assertThat(rows("SELECT score, WRITETIME(score) FROM " + table))
        .containsExactly("42 " + (put + 5));
  }

  private static ByteBuffer bytes(String hex) {
    return ByteBuffer.wrap(HexFormat.of().parseHex(hex));
  }

  private static ByteBuffer hash(String... values) throws NoSuchAlgorithmException {
    ByteBuffer input = ByteBuffer.allocate(200).putInt(values.length);
    for (String value : values) {
      input.putInt(value.length()).put(value.getBytes(UTF_8));
    }
    MessageDigest digest = MessageDigest.getInstance("SHA-256");
    digest.update(input.flip());
    return ByteBuffer.wrap(digest.digest(), 0, 16);
  }

  @Test
  void aCursorIsAPositionAmongTheExactEntries() {
    String table = Db.table(PLAYERS);
    Ranking<Player> ranking = open(pan, table);
    ranking.putAll(List.of(player(7, 42), player(8, 1)));
    ByteBuffer query = ByteBuffer.allocate(200);
    for (String part :
        List.of(Db.KEYSPACE, table.substring(table.indexOf('.') + 1) + "_ranking", "\0", BOARD)) {
      query.putShort((short) part.length()).put(part.getBytes(UTF_8));
    }
    ByteBuffer expected =
        ByteBuffer.allocate(38)
            .put((byte) 1)
            .putLong(MurmurHash3.hash128x64(query.array(), 0, query.position(), 0)[0])
            .put(
                HexFormat.of()
                    .parseHex(
                        "01000000000000" + "000101" + "00040000002a" + "000100" + "000400000007"));
    CRC32C checksum = new CRC32C();
    checksum.update(expected.array(), 0, expected.position());
    expected.putInt((int) checksum.getValue());

    assertThat(ranking.query(BOARD).first(1).nextCursor())
        .contains(Base64.getUrlEncoder().withoutPadding().encodeToString(expected.array()));
  }
}
