package io.saltpan.internal.resize;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.internal.catalog.Note;
import io.saltpan.internal.catalog.NoteStore;
import io.saltpan.internal.job.Checkpoint;
import io.saltpan.internal.job.Copier;
import io.saltpan.internal.job.CopyChecks;
import io.saltpan.internal.job.CopyRefusedException;
import io.saltpan.internal.job.CopySink;
import io.saltpan.internal.job.JobClient;
import io.saltpan.internal.job.JobRunner;
import io.saltpan.internal.job.JobSteps;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.scan.CopySource;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.Write;
import io.saltpan.internal.write.Writer;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The job behind {@code copyFrom}: puts the rows of an unbucketed table into a bucketed one. */
public record TableImport(
    Table table, TableSchema source, Writer writer, boolean noTtls, TruncationCheck truncation)
    implements CopyDestination {

  /** A row without cells shows no write time. With this one, it loses to any other write. */
  private static final long OLDEST = 1;

  /** Checks that the rows of the table {@code from} fit, and prepares their copy. Blocks. */
  public static JobSteps of(
      JobClient client, Writer writer, Table table, TableName from, JobRunner job) {
    CqlSession session = client.session();
    TableSchema schema = SchemaReader.read(session, from);
    TableSchema target = SchemaReader.read(session, table.name());
    check(schema, table, target);
    CopyChecks checks = new CopyChecks(session);
    CopyChecks.upFront(
        () -> {
          checks.requireReadable(schema);
          checks.requireWritable(target);
        });
    CopySource source = CellCopier.sourceOf(session, schema, schema.partitionKey(), table, target);
    NoteStore notes = table.catalog().notes();
    // A checkpoint holds only for the same columns.
    int columns = Column.join(schema.regular(), Column::cql, ",").hashCode();
    String name = "copy:%s:%08x".formatted(schema.id(), columns);
    // The truncation check below covers only the latest checkpoint, so no other may stay.
    Checkpoint.clearAll(
        notes, noted -> noted.startsWith("copy:" + schema.id()) && !noted.equals(name));
    Checkpoint checkpoint = new Checkpoint(notes, name);
    TruncationCheck truncation = new TruncationCheck(notes, Note.COPIED + schema.id());
    if (!truncation.rowIsStillIn(table, client)) {
      checkpoint.clear();
    }
    TableImport destination = new TableImport(table, schema, writer, job.noTtls(), truncation);
    CopySink copies = new CellCopier(source, table, target, destination, checks);
    return JobSteps.finishing(
        Copier.ofAll(client, source, copies, checkpoint, job.rowsPerSecond()), truncation::clear);
  }

  private static void check(TableSchema source, Table table, TableSchema target) {
    KeyStructure structure = table.structure();
    TableName name = table.name();
    if (source.name().equals(name)) {
      throw name.refuse("it cannot be copied from itself. To change its buckets, resize it.");
    }
    if (table.isRandom()) {
      throw name.refuse("with random buckets, a repeated copy would double rows. Use buckets.");
    }
    List<Column> sourceKey = KeyStructure.concat(source.partitionKey(), source.clustering());
    for (Column column : structure.primaryKey()) {
      require(name, source, column, sourceKey, "is not in the source's primary key");
    }
    for (Column column : sourceKey) {
      if (structure.period().filter(period -> period.name().equals(column.name())).isEmpty()) {
        require(name, source, column, structure.primaryKey(), "is not in this table's primary key");
      }
    }
    for (Column column : source.regular()) {
      require(name, source, column, target.regular(), "would be lost");
    }
  }

  private static void require(
      TableName name, TableSchema source, Column column, List<Column> among, String problem) {
    if (among.stream()
        .noneMatch(c -> c.name().equals(column.name()) && c.type().equals(column.type()))) {
      throw name.refuse(
          "cannot copy from %s, since %s (%s) %s. Give both tables that column, with one type."
              .formatted(source.name(), column, column.declared(), problem));
    }
  }

  @Override
  public long admit(Partition from, Key key, long period, List<ByteBuffer> clustering) {
    return table.timeline().admit(clustering);
  }

  @Override
  public Blank blank(List<ByteBuffer> clustering) {
    if (!noTtls) {
      throw CopyRefusedException.ofHiddenTtl(source.name());
    }
    return new Blank(OLDEST, Long.MAX_VALUE);
  }

  @Override
  public CompletableFuture<Void> write(List<Write> copies, Call call) {
    return writer.writeCopies(copies, call).thenRun(() -> truncation.noteRow(copies));
  }
}
