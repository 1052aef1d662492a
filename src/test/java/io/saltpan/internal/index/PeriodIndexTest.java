package io.saltpan.internal.index;

import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.TableName;
import io.saltpan.testing.Db;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PeriodIndexTest {
  @Test
  void putsThatAskTogetherWhetherTheSideTableIsDroppedTakeOneThread() {
    TableName name = TableName.parse(Db.table("(id int PRIMARY KEY)"), Optional.empty());
    PeriodIndex index = new PeriodIndex(SchemaReader.read(Db.SESSION, name));
    List<Runnable> queued = new ArrayList<>();
    Supplier<CompletableFuture<Boolean>> ask =
        () ->
            index.isDropped(
                Db.SESSION, question -> CompletableFuture.supplyAsync(question, queued::add));

    List<CompletableFuture<Boolean>> answers = Stream.generate(ask).limit(100).toList();

    assertThat(queued).hasSize(1);
    queued.remove(0).run();
    assertThat(answers).allMatch(CompletableFuture::join);
    index.table().createIfMissing(Db.SESSION);
    CompletableFuture<Boolean> later = ask.get();
    queued.remove(0).run();
    assertThat(later).isCompletedWithValue(false);
  }
}
