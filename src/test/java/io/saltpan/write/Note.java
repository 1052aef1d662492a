package io.saltpan.write;

import io.saltpan.testing.Twin;

/** A row for tests of writes. */
record Note(String owner, int id, String title, String body) {

  static Twin<Note> createTables() {
    return Twin.create(
        Note.class, "owner text, id int, title text, body text", "owner", "bucket int", "id ASC");
  }
}
