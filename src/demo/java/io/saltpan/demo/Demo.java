package io.saltpan.demo;

import java.util.function.Consumer;

/**
 * Runs the worked examples on a real Cassandra: {@code mvn -Pdemo}. Each example is one file, and
 * checks its results, most against a twin table that has no buckets. Start with {@link UserLogs}.
 */
public final class Demo {
  private Demo() {}

  public static void main(String[] args) {
    runAndExit(Demo::examples);
  }

  private static void examples(Stage stage) {
    UserLogs byUser = new UserLogs(stage);
    byUser.write();
    byUser.read();

    ErrorLogs bySeverity = new ErrorLogs(stage);
    bySeverity.write();
    bySeverity.read();

    BestSellers bestSellers = new BestSellers(stage);
    bestSellers.write();
    bestSellers.read();

    OneLineTwoTables.run(stage, byUser, bySeverity);
    ViralPost.run(stage);
    BanUser.run(stage);
    LiveResize.run(stage);

    ViralChannel channel = new ViralChannel(stage);
    channel.write();
    channel.read();
  }

  /** Exits with 1 if any result differed from its twin's. */
  static void runAndExit(Consumer<Stage> examples) {
    boolean allEqual;
    try (Stage stage = new Stage(new Screen())) {
      examples.accept(stage);
      allEqual = stage.conclude();
    }
    System.exit(allEqual ? 0 : 1);
  }
}
