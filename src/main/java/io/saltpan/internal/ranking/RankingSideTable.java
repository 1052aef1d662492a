package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.cql.Unset;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.read.SelectedColumns;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.Change;
import io.saltpan.internal.write.Write;
import io.saltpan.internal.write.WrittenColumns;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Builds the statements for a ranking's side table, which keeps members in the order of their
 * scores.
 *
 * <p>The side table has the same partitions as the user's table. Each <em>member</em> (a ranked
 * row) has an <em>entry</em> there, sorted by its {@link Ceiling}, and a {@link MemberState} that
 * says where the entry is. A member whose score keeps changing in small steps gets a ceiling some
 * way above its score (<em>headroom</em>), so most updates keep the entry and leave no tombstone.
 *
 * <p>Correctness rests on one rule. Each write puts its entry in the batch that writes the member,
 * and deletes only entries with a <em>strictly earlier</em> timestamp. So whichever batches a
 * replica has, in whatever order, the write that wins there has its entry there. Other entries are
 * harmless, since readers take scores from the user's table, and {@link StaleEntryCleaner} removes
 * them.
 */
final class RankingSideTable {
  private static final ByteBuffer UNSET = Unset.VALUE;
  static final ByteBuffer FALSE = ByteBuffer.wrap(new byte[] {0});
  static final ByteBuffer TRUE = ByteBuffer.wrap(new byte[] {1});

  /** How many clustering columns come before the member's. */
  private static final int PREFIX = 3;

  final Table main;
  final Table table;
  final Column score;
  final CeilingGrid grid;
  final TombstoneMarks marks;
  final MemberStateReader states;

  /** Selects what {@link #entry} takes. */
  final SelectedColumns entries;

  /** Selects a partition's loose entries that have one of a list of ceilings. */
  final LazyStatement looseEntries;

  /** The clustering values that come before the member's in a state. */
  private final List<ByteBuffer> statePrefix;

  private final WrittenColumns cells;
  private final LazyStatement delete;

  RankingSideTable(Table main, Table table, Column score, CeilingGrid grid) {
    KeyStructure structure = table.structure();
    this.main = main;
    this.table = table;
    this.score = score;
    this.grid = grid;
    this.marks = new TombstoneMarks(this, score);
    this.cells = new WrittenColumns(table, structure.schema().regular());
    this.statePrefix = List.of(FALSE, grid.whole(0), FALSE);
    List<Column> columns = KeyStructure.concat(structure.clustering(), structure.hidden());
    String writeTime = ", WRITETIME(" + SideTableSchema.LEVEL.cql() + ")";
    this.entries = new SelectedColumns(table, columns, writeTime);
    this.states = new MemberStateReader(main, table, prefixCql("= false", "= 0", "= false"));
    this.looseEntries =
        table.statements().of(entries.cql(prefixCql("= true", "IN ?", "= true"), false));
    List<Column> address = KeyStructure.concat(structure.partition(), structure.clustering());
    String where = Column.join(address, c -> c.cql() + " = ?", " AND ");
    String deleteCql =
        "DELETE FROM %s USING TIMESTAMP ? WHERE %s".formatted(table.name().cql(), where);
    this.delete = table.statements().of(deleteCql);
  }

  private String prefixCql(String... conditions) {
    StringBuilder cql = new StringBuilder();
    for (int i = 0; i < PREFIX; i++) {
      String column = table.structure().clustering().get(i).cql();
      cql.append(" AND ").append(column).append(' ').append(conditions[i]);
    }
    return cql.toString();
  }

  /** The score that a change gives its member, or null if it gives none that has a rank. */
  @Nullable ByteBuffer scoreOf(Change change) {
    ByteBuffer value = change instanceof Change.Put put ? put.valueOf(score.name()) : null;
    return grid.isScore(value) ? value : null;
  }

  /** Whether a write gives its members another score, or leaves them none. */
  boolean replacesScore(Write write) {
    return write.change().deletes()
        || (write.change() instanceof Change.Put put && !Unset.is(put.valueOf(score.name())));
  }

  /** The clustering key of an entry. Under an exact ceiling, it is also the member's rank. */
  static List<ByteBuffer> position(Ceiling ceiling, Member member) {
    return KeyStructure.concat(
        List.of(TRUE, ceiling.value(), ceiling.loose() ? TRUE : FALSE), member.clustering());
  }

  static Ceiling ceiling(List<ByteBuffer> position) {
    return new Ceiling(position.get(1), !position.get(2).equals(FALSE));
  }

  boolean isRank(List<ByteBuffer> position) {
    Ceiling ceiling = ceiling(position);
    return position.get(0).equals(TRUE) && !ceiling.loose() && grid.isScore(ceiling.value());
  }

  /** Orders positions, best first. */
  int compare(List<ByteBuffer> a, List<ByteBuffer> b) {
    int order = 0;
    for (int i = 0; order == 0 && i < a.size(); i++) {
      order = table.order(false).compare(i, a.get(i), b.get(i));
    }
    return order;
  }

  SideTableEntry entry(Key key, Row row) {
    int columns = table.structure().clustering().size();
    List<ByteBuffer> values = Partition.of(row, row.size() - 1).values();
    Partition partition =
        new Partition(KeyStructure.concat(key.values(), values.subList(columns, values.size())));
    return new SideTableEntry(
        Member.of(main, partition, values.subList(PREFIX, columns)),
        ceiling(values),
        row.getLong(row.size() - 1));
  }

  /** The statements that write a score's entry and state, and delete the entry before. */
  List<LazyStatement.WithValues> rank(
      Member member, @Nullable MemberState before, MemberState after, long timestamp, int ttl) {
    Ceiling ceiling = after.ceiling(grid);
    ByteBuffer level = IntegerValues.encode(DataTypes.TINYINT, after.level());
    ByteBuffer moves = IntegerValues.encode(DataTypes.SMALLINT, after.moves());
    List<LazyStatement.WithValues> writes = new ArrayList<>(4);
    writes.add(
        insert(member, position(ceiling, member), timestamp, ttl, UNSET, level, UNSET, UNSET));
    writes.add(insert(member, state(member), timestamp, ttl, after.score(), level, moves, UNSET));
    Ceiling left = before == null ? ceiling : before.ceiling(grid);
    if (!left.equals(ceiling)) {
      writes.add(remove(member, left, timestamp - 1));
    }
    return writes;
  }

  /** The statements for a member that is deleted, or whose score a put clears. */
  List<LazyStatement.WithValues> unrank(
      Member member, @Nullable MemberState before, long timestamp, boolean deleted) {
    ByteBuffer mark = deleted ? TRUE : UNSET;
    LazyStatement.WithValues state =
        insert(member, state(member), timestamp, marks.lifeOfDelete(), null, null, null, mark);
    return before == null
        ? List.of(state)
        : List.of(state, remove(member, before.ceiling(grid), timestamp - 1));
  }

  /** Sets the mark of one of a member's slots: see {@link TombstoneMarks}. */
  LazyStatement.WithValues mark(Member member, int slot, long timestamp, int ttl) {
    List<ByteBuffer> prefix =
        slot == TombstoneMarks.WHOLE_MEMBER ? statePrefix : List.of(FALSE, grid.whole(slot), TRUE);
    List<ByteBuffer> row = KeyStructure.concat(prefix, member.clustering());
    return insert(member, row, timestamp, ttl, UNSET, UNSET, UNSET, TRUE);
  }

  /** Deletes an entry, unless it is written after the timestamp. */
  LazyStatement.WithValues remove(Member member, Ceiling ceiling, long timestamp) {
    List<ByteBuffer> values = new ArrayList<>();
    values.add(IntegerValues.encode(DataTypes.BIGINT, timestamp));
    values.addAll(member.partition().values());
    values.addAll(position(ceiling, member));
    return delete.bind(values);
  }

  private List<ByteBuffer> state(Member member) {
    return KeyStructure.concat(statePrefix, member.clustering());
  }

  /** The values are for the columns score, level, moves and deleted, in that order. */
  private LazyStatement.WithValues insert(
      Member member,
      List<ByteBuffer> row,
      long timestamp,
      int ttl,
      @Nullable ByteBuffer... values) {
    return cells.insert(member.partition().values(), row, Arrays.asList(values), ttl, timestamp);
  }

  /** Sends statements that carry their own timestamps to one partition, as one batch. */
  Request batch(Partition partition, List<LazyStatement.WithValues> statements) {
    return new Request.WriteStatements((int) partition.bucket(main.structure()), statements, 0);
  }
}
