package io.saltpan.internal.config;

import static java.util.Comparator.comparingInt;

import java.util.Collection;
import java.util.Locale;

/** Finds the valid name nearest to a misspelt one, for an error message. */
final class Spelling {
  private Spelling() {}

  static String nearest(String typed, Collection<String> valid) {
    return valid.stream().sorted().min(comparingInt(name -> distance(typed, name))).orElse("none");
  }

  /** How many letters must be added, dropped, changed or swapped, whatever their case. */
  static int distance(String one, String other) {
    char[] a = one.toLowerCase(Locale.ROOT).toCharArray();
    char[] b = other.toLowerCase(Locale.ROOT).toCharArray();
    int[][] edits = new int[a.length + 1][b.length + 1];
    for (int i = 0; i <= a.length; i++) {
      for (int j = 0; j <= b.length; j++) {
        if (i == 0 || j == 0) {
          edits[i][j] = i + j;
          continue;
        }
        int changed = edits[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
        edits[i][j] = Math.min(changed, Math.min(edits[i - 1][j], edits[i][j - 1]) + 1);
        if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
          edits[i][j] = Math.min(edits[i][j], edits[i - 2][j - 2] + 1);
        }
      }
    }
    return edits[a.length][b.length];
  }
}
