package io.saltpan.upgrade;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.upgrade.ReleasedRanking.CATEGORY;
import static io.saltpan.upgrade.ReleasedRanking.DELETED;
import static io.saltpan.upgrade.ReleasedRanking.PRODUCTS;
import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.upgrade.ReleasedRanking.Product;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Adds to the rankings that the release wrote, some of which are halfway through a resize. */
@Tag("soak")
class AddsToReleasedDataTest {
  @BeforeAll
  static void restore() {
    ReleasedData.restore(Stream.of(ReleasedRanking.values()).map(ReleasedRanking::table).toList());
  }

  @AfterAll
  static void drop() {
    ReleasedData.drop();
  }

  @ParameterizedTest
  @EnumSource
  void addsGoOnFromTheReleasesPutsAndDeletes(ReleasedRanking table) {
    try (Saltpan pan = ReleasedData.builder(SESSION).build()) {
      Ranking<Product> ranking = table.open(pan);
      List<Product> expected =
          new ArrayList<>(List.of(new Product(CATEGORY, DELETED.id(), 6, null)));
      PRODUCTS.forEach(
          old -> expected.add(new Product(CATEGORY, old.id(), old.sales() + 6, old.name())));

      expected.forEach(product -> ranking.add(2, CATEGORY, product.id()));
      ranking.pendingResize().ifPresent(resize -> resize.run());
      expected.forEach(product -> ranking.add(4, CATEGORY, product.id()));

      assertThat(ranking.query(CATEGORY).first(20).items()).isEqualTo(table.bestFirst(expected));
    }
  }
}
