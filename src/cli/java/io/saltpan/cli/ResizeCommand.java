package io.saltpan.cli;

import io.saltpan.BucketedTable;
import io.saltpan.Resize;
import io.saltpan.internal.facade.HandleChecks;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Stack;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Changes the number of buckets of some keys or of all. */
@Command(
    name = "resize",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = "Changes the number of buckets while the table is in use.",
    footer = {
      "",
      "Examples:",
      "  resize logs.by_severity 64 --key ERROR --key WARN",
      "  resize logs.by_severity 4 --all-keys --next-period --yes"
    })
final class ResizeCommand extends ChangeCommand {
  @Parameters(index = "1", paramLabel = "BUCKETS", description = "From 1 to 1,024.")
  int buckets;

  @Option(
      names = "--key",
      paramLabel = "VALUE",
      parameterConsumer = KeyValues.class,
      description = "A key: one value for each of its columns. Repeat it for more keys.")
  List<List<String>> keys = new ArrayList<>();

  @Option(names = "--all-keys", description = "Every key, also those with a count of their own.")
  boolean allKeys;

  @ArgGroup FirstPeriod first = new FirstPeriod();
  @Mixin CopyOptions copy;

  @Option(
      names = "--no-other-clients",
      description =
          "Declares that no other client computes the buckets of a table that had rows before Saltpan.")
  boolean noOtherClients;

  /** At most one of these may be given. */
  static final class FirstPeriod {
    @Option(
        names = "--from",
        paramLabel = "TIME",
        description = "Starts with the period of this time. By default, the current one.")
    @Nullable String from;

    @Option(names = "--all-periods", description = "Changes past periods too.")
    boolean all;

    @Option(
        names = "--next-period",
        description = "Changes only periods that have no rows yet, and copies nothing.")
    boolean next;
  }

  /**
   * Takes the values up to the next option as one key. After {@code --}, any one word is a value.
   */
  static final class KeyValues implements CommandLine.IParameterConsumer {
    @Override
    public void consumeParameters(
        Stack<String> args,
        CommandLine.Model.ArgSpec option,
        CommandLine.Model.CommandSpec command) {
      List<String> values = new ArrayList<>();
      while (!args.isEmpty()) {
        String next = args.peek();
        if (next.equals("--") && args.size() > 1) {
          args.pop();
        } else if (next.startsWith("--") || command.findOption(next.split("=", 2)[0]) != null) {
          break;
        }
        values.add(args.pop());
      }
      option.<List<List<String>>>getValue().add(values);
    }
  }

  @Override
  void run(StoredTable stored) {
    if (allKeys == !keys.isEmpty()) {
      throw Failure.badInput("say which keys to resize, with either --key or --all-keys.");
    }
    List<Object[]> chosen = keys.stream().map(stored::key).toList();
    BucketedTable<Map<String, Optional<Object>>> table = stored.open();
    Resize resize = table.resize(buckets);
    for (Object[] key : chosen) {
      resize = resize.forKey(key);
    }
    Resize described = withOptions(allKeys ? resize.allKeys() : resize);
    HandleChecks.refuseImpossible(described);
    ResizePreview preview = new ResizePreview(stored, table, chosen, buckets, firstTime());
    Schedule schedule = preview.schedule(first.next, copy.rate.rowsPerSecond());
    confirm(preview.lines());
    long rows =
        runJob(listener -> described.onProgress(listener).run(), schedule, copy.howToGoOn(this));
    if (table.layout().counts().equals(stored.describe().counts())) {
      finish(stored, false, rows, "it already had %d bucket(s) there.".formatted(buckets));
      return;
    }
    finish(
        stored,
        true,
        rows,
        String.format(
            Locale.ROOT, "resized to %d bucket(s), with %,d rows copied.", buckets, rows));
  }

  private Resize withOptions(Resize keysChosen) {
    Resize resize = copy.applyTo(noOtherClients ? keysChosen.noOtherClients() : keysChosen);
    if (first.from != null) {
      return resize.from(Times.instant("--from", first.from));
    }
    return first.next ? resize.fromNextPeriod() : first.all ? resize.allPeriods() : resize;
  }

  /** A time in the first period, or nothing for all periods. */
  private Optional<Instant> firstTime() {
    return first.all
        ? Optional.empty()
        : Optional.of(first.from == null ? Instant.now() : Times.instant("--from", first.from));
  }
}
