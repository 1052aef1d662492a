package io.saltpan.upgrade;

import static io.saltpan.upgrade.ReleasedData.KEYSPACE;

import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/** The rankings that the release wrote. All have three buckets, and hold {@link #PRODUCTS}. */
enum ReleasedRanking {
  RANKING,
  RANKING_LOWEST_FIRST,
  RANKING_FIXED_LAYOUT,
  /** With a resize to five buckets stopped in this phase. */
  RANKING_ANNOUNCED,
  /** Likewise, with some rows copied and a checkpoint. */
  RANKING_COPYING,
  RANKING_SWITCHED;

  record Product(String category, int id, int sales, String name) {}

  static final String CATEGORY = "tools";

  /** Their scores crept up to these, so the side table holds ceilings in their place. */
  static final List<Product> CREPT =
      List.of(product(1, 1043), product(2, 1041), product(3, 1045), product(4, 7));

  static final Product WITH_NULL = new Product(CATEGORY, 5, 1042, null);
  static final Product WITH_TTL = product(6, 500);

  static final List<Product> PRODUCTS =
      List.of(
          CREPT.get(0),
          CREPT.get(1),
          CREPT.get(2),
          CREPT.get(3),
          WITH_NULL,
          WITH_TTL,
          product(7, 500),
          product(8, 2000),
          product(9, 0),
          product(10, -5));

  /** Put, and then deleted. */
  static final Product DELETED = product(11, 3000);

  static Product product(int id, int sales) {
    return new Product(CATEGORY, id, sales, "product " + id);
  }

  String table() {
    return name().toLowerCase(Locale.ROOT);
  }

  String qualifiedName() {
    return KEYSPACE + "." + table();
  }

  /** Opens the ranking as the release did. */
  Ranking<Product> open(Saltpan pan) {
    TableBuilder<Product> table = pan.table(qualifiedName(), Product.class).buckets("bucket", 3);
    return switch (this) {
      case RANKING_LOWEST_FIRST -> table.openRankingLowestFirst("sales");
      case RANKING_FIXED_LAYOUT -> table.fixedLayout().openRanking("sales");
      default -> table.openRanking("sales");
    };
  }

  List<Product> bestFirst(List<Product> products) {
    Comparator<Product> bySales = Comparator.comparingInt(Product::sales);
    Comparator<Product> best = this == RANKING_LOWEST_FIRST ? bySales : bySales.reversed();
    return products.stream().sorted(best.thenComparingInt(Product::id)).toList();
  }
}
