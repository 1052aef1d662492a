package io.saltpan.internal.ranking;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.cql.CompositeValues;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.RankingDefinition;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.request.StatementCache;
import io.saltpan.internal.scan.PartitionRows;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.OwnTable;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.ServerRefusal;
import io.saltpan.internal.schema.TableCreator;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/**
 * Creates the table that holds the adds to a ranking's members, and makes its statements. It is a
 * stored format: see docs/formats.md.
 *
 * <p>Its partitions do not follow the layout, so a resize leaves it alone. Keys and members appear
 * as hashes, so that one which is erased leaves no name behind.
 */
public final class AddsTable {
  /** The partitions over which the members of one key are spread. */
  private static final int SHARDS = 16;

  /** In place of a shard: a key's last {@code deleteAll}. */
  private static final int KEY_DELETE = -1;

  /** In place of a shard: the members whose scores one writer has yet to check. */
  private static final int UNSETTLED = -2;

  /** In place of a shard: the writers that may have such members. */
  private static final int WRITERS = -3;

  private static final String SLOTS = RankingDefinition.SLOTS_COLUMN;
  private static final String PARTITION = " WHERE key_hash = ? AND shard = ?";
  private static final String ROW = PARTITION + " AND member_hash = ?";
  private static final DataType VALUES = DataTypes.listOf(DataTypes.BLOB);
  private static final int HASH_BYTES = 16;
  private static final int PAGE = 500;

  private final Table main;
  private final TableName name;
  private final ByteBuffer tableId;
  private final ByteBuffer scoreName;
  private final LazyStatement selectSlots;
  private final LazyStatement selectValues;
  private final LazyStatement putSlot;
  private final LazyStatement putValue;
  private final LazyStatement deletePartition;

  AddsTable(Table main, Column score) {
    this.main = main;
    this.name = RankingDefinition.addsTableOf(main.name());
    this.tableId = UTF_8.encode(main.structure().schema().id().toString());
    this.scoreName = UTF_8.encode(score.name());
    StatementCache statements = main.statements();
    String from = " FROM " + name.cql();
    String update = "UPDATE " + name.cql() + " USING TTL ? AND TIMESTAMP ? SET ";
    this.selectSlots =
        statements.of("SELECT member_hash, " + SLOTS + from + PARTITION + " AND member_hash IN ?");
    this.selectValues = statements.of("SELECT value, WRITETIME(value)" + from + PARTITION);
    this.putSlot = statements.of(update + SLOTS + "[?] = ?" + ROW);
    this.putValue = statements.of(update + "value = ?" + ROW);
    this.deletePartition = statements.of("DELETE" + from + " USING TIMESTAMP ?" + PARTITION);
  }

  /** Whether it existed when the schema was last read. */
  public boolean exists() {
    return main.catalog().schema().snapshot().takesAdds();
  }

  /**
   * Read repair must block: a slot that one read has shown is then never missing from a later one.
   */
  public static OwnTable definitionFor(TableSchema ranked) {
    UUID id = UUID.nameUUIDFromBytes((ranked.id() + SLOTS).getBytes(UTF_8));
    return new OwnTable(
        RankingDefinition.addsTableOf(ranked.name()),
        "(key_hash blob, shard int, member_hash blob, %s map<text, blob>, value blob, PRIMARY KEY ((key_hash, shard), member_hash)) WITH read_repair = 'BLOCKING' AND ID = %s"
            .formatted(SLOTS, id));
  }

  /** Creates it unless it exists. Blocks. */
  public void createIfMissing(CqlSession session) {
    TableCreator.createIfMissing(session, main.name(), definitionFor(main.structure().schema()));
    if (SchemaReader.find(session, name, null)
        .filter(found -> found.findColumn(SLOTS).isEmpty())
        .isPresent()) {
      throw main.refuse(
          "adds need the name %s, which another table has. Move that table's rows elsewhere, and drop it."
              .formatted(name));
    }
  }

  /** Whether a request failed because the table was dropped, or the role has no right to it. */
  public static boolean isOutOfReach(Throwable wrapped) {
    Throwable error = Futures.unwrap(wrapped);
    return ServerRefusal.isMissingTable(error)
        || (error.getCause() instanceof DriverException cause && ServerRefusal.isDenial(cause));
  }

  /** What stands for a member. Primary keys that the server takes for equal have the same. */
  public ByteBuffer hashOf(Key key, List<ByteBuffer> clustering) {
    return hash(KeyStructure.concat(key.values(), main.canonical(clustering)));
  }

  /** The partition with a member's slots. */
  public Partition partitionOf(Key key, ByteBuffer member) {
    return partition(key.values(), Math.floorMod(member.get(member.position()), SHARDS));
  }

  private Partition partition(List<ByteBuffer> owner, int shard) {
    return new Partition(List.of(hash(owner), IntegerValues.encode(DataTypes.INT, shard)));
  }

  /**
   * Members may choose their own names, so the hash must be one whose collisions cannot be found.
   * With the table's id and the score's name in it, neither a table that is created anew nor a
   * ranking by another column inherits any adds.
   */
  private ByteBuffer hash(List<ByteBuffer> values) {
    try {
      MessageDigest digest = MessageDigest.getInstance("SHA-256");
      digest.update(join(KeyStructure.concat(List.of(tableId, scoreName), values)));
      return ByteBuffer.wrap(Arrays.copyOf(digest.digest(), HASH_BYTES));
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JVM has SHA-256", e);
    }
  }

  private static ByteBuffer join(List<ByteBuffer> values) {
    return CompositeValues.join(VALUES, new ArrayList<>(values));
  }

  /** The slots of those members that have any, by the member's hash and then the slot's name. */
  public CompletableFuture<Map<ByteBuffer, Map<String, ByteBuffer>>> readSlots(
      Map<Partition, List<ByteBuffer>> members, Call call) {
    Map<ByteBuffer, Map<String, ByteBuffer>> found = new HashMap<>();
    return PartitionPager.all(
            most -> planSlotReads(members, Math.min(most, MemberLookup.MEMBERS_PER_REQUEST)),
            call,
            pages -> {
              for (PartitionRows page : pages) {
                for (Row row : page.rows()) {
                  found.put(
                      requireNonNull(row.getBytesUnsafe(0)),
                      requireNonNull(row.getMap(1, String.class, ByteBuffer.class)));
                }
              }
              return Futures.done();
            })
        .thenApply(unused -> found);
  }

  private List<PartitionPager> planSlotReads(
      Map<Partition, List<ByteBuffer>> members, int perRequest) {
    List<PartitionPager> reads = new ArrayList<>();
    members.forEach(
        (partition, all) -> {
          for (List<ByteBuffer> some : MemberLookup.chunks(all, perRequest)) {
            var select =
                selectSlots.bind(KeyStructure.concat(partition.values(), List.of(join(some))));
            reads.add(
                new PartitionPager(
                    partition,
                    new Request.Select(
                        List.of(0), select, some.size() + 1, null, some.size(), null)));
          }
        });
    return reads;
  }

  /** Writes one slot of a member. */
  public LazyStatement.WithValues putSlot(
      Partition partition,
      ByteBuffer member,
      String slot,
      ByteBuffer cell,
      int ttl,
      long timestamp) {
    return update(putSlot, ttl, timestamp, List.of(UTF_8.encode(slot), cell), partition, member);
  }

  private static LazyStatement.WithValues update(
      LazyStatement update,
      int ttl,
      long timestamp,
      List<ByteBuffer> assigned,
      Partition partition,
      ByteBuffer member) {
    List<ByteBuffer> values = new ArrayList<>();
    values.add(IntegerValues.encode(DataTypes.INT, ttl));
    values.add(IntegerValues.encode(DataTypes.BIGINT, timestamp));
    values.addAll(assigned);
    values.addAll(partition.values());
    values.add(member);
    return update.bind(values);
  }

  /** Sends statements for one partition as a batch, of which a replica gets all or none. */
  public static Request batch(List<LazyStatement.WithValues> statements) {
    return new Request.WriteStatements(0, statements, 0);
  }

  /** Records the timestamp of a delete of a whole key, which leaves no marks in the side table. */
  Request putKeyDelete(Key key, long timestamp) {
    return putAlone(
        partition(key.values(), KEY_DELETE), tableId, TombstoneMarks.MIN_DELETE_SECONDS, timestamp);
  }

  private Request putAlone(Partition partition, ByteBuffer value, int ttl, long timestamp) {
    return batch(List.of(update(putValue, ttl, timestamp, List.of(value), partition, value)));
  }

  /** Reads what {@link #putKeyDelete} wrote: one row or none, as {@link #timestampIn} takes. */
  Request.Select selectKeyDelete(Key key) {
    return select(partition(key.values(), KEY_DELETE));
  }

  private Request.Select select(Partition partition) {
    return new Request.Select(0, selectValues.bind(partition.values()), PAGE, null);
  }

  public static long timestampIn(Row row) {
    return row.getLong(1);
  }

  /** Adds members to a writer's unsettled ones. They are given as primary keys, by their hashes. */
  public Request putUnsettled(
      String writer, Map<ByteBuffer, List<ByteBuffer>> members, long timestamp) {
    Partition partition = unsettledOf(writer);
    List<LazyStatement.WithValues> rows = new ArrayList<>(members.size());
    members.forEach(
        (member, primaryKey) ->
            rows.add(update(putValue, 0, timestamp, List.of(join(primaryKey)), partition, member)));
    return batch(rows);
  }

  /**
   * Reads a writer's unsettled members, as {@link #primaryKeyIn} and {@link #timestampIn} take
   * them.
   */
  public Request.Select selectUnsettled(String writer) {
    return select(unsettledOf(writer));
  }

  public static List<ByteBuffer> primaryKeyIn(Row row) {
    return CompositeValues.split(VALUES, requireNonNull(row.getBytesUnsafe(0))).stream()
        .map(Objects::requireNonNull)
        .toList();
  }

  /** Removes those up to a timestamp, with one tombstone that replaces the one before. */
  public Request deleteUnsettled(String writer, long upTo) {
    return batch(
        List.of(
            deletePartition.bind(
                KeyStructure.concat(
                    List.of(IntegerValues.encode(DataTypes.BIGINT, upTo)),
                    unsettledOf(writer).values()))));
  }

  private Partition unsettledOf(String writer) {
    return partition(List.of(UTF_8.encode(writer)), UNSETTLED);
  }

  public Request putWriter(String writer, long timestamp) {
    return putAlone(partition(List.of(), WRITERS), UTF_8.encode(writer), 0, timestamp);
  }

  /** Reads the writers, as {@link #writerIn} takes them. */
  public Request.Select selectWriters() {
    return select(partition(List.of(), WRITERS));
  }

  public static String writerIn(Row row) {
    return UTF_8.decode(requireNonNull(row.getBytesUnsafe(0)).duplicate()).toString();
  }
}
