package io.saltpan.read;

import io.saltpan.testing.Twin;

/** A row of a leaderboard, whose clustering columns run in opposite directions. */
record Score(String board, int score, String player, int version) {

  static Twin<Score> createTables() {
    return Twin.create(
        Score.class,
        "board text, score int, player text, version int",
        "board",
        "bucket int",
        "score DESC, player ASC");
  }
}
