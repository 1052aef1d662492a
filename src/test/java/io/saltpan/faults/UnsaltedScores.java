package io.saltpan.faults;

import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import io.saltpan.faults.Rig.Score;
import io.saltpan.testing.Db;
import java.util.List;

/** The unsalted twin of {@link Rig#SCORES}, used through the plain driver. */
public final class UnsaltedScores {
  private static final String TABLE =
      Db.table(
          """
          (board text, score int, player text, note text, PRIMARY KEY (board, score, player))
          WITH CLUSTERING ORDER BY (score DESC, player ASC)
          """);
  private static final PreparedStatement PUT =
      prepare("INSERT INTO %s (board, score, player, note) VALUES (?, ?, ?, ?)");
  private static final PreparedStatement DELETE =
      prepare("DELETE FROM %s WHERE board = ? AND score = ? AND player = ?");
  private static final PreparedStatement DELETE_RANGE =
      prepare("DELETE FROM %s WHERE board = ? AND score >= ? AND score <= ?");
  private static final PreparedStatement SELECT =
      prepare("SELECT board, score, player, note FROM %s WHERE board = ?");

  private UnsaltedScores() {}

  private static PreparedStatement prepare(String cql) {
    return Db.SESSION.prepare(cql.replace("%s", TABLE));
  }

  public static void put(Score row) {
    Db.SESSION.execute(PUT.bind(row.board(), row.score(), row.player(), row.note()));
  }

  public static void delete(Score row) {
    Db.SESSION.execute(DELETE.bind(row.board(), row.score(), row.player()));
  }

  public static void deleteScores(String board, int lowest, int highest) {
    Db.SESSION.execute(DELETE_RANGE.bind(board, lowest, highest));
  }

  public static List<Score> rows(String board) {
    return Db.SESSION
        .execute(SELECT.bind(board))
        .map(row -> new Score(row.getString(0), row.getInt(1), row.getString(2), row.getString(3)))
        .all();
  }
}
