package io.saltpan.open;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.type.codec.MappingCodec;
import com.datastax.oss.driver.api.core.type.codec.TypeCodecs;
import com.datastax.oss.driver.api.core.type.codec.registry.MutableCodecRegistry;
import com.datastax.oss.driver.api.core.type.reflect.GenericType;
import io.saltpan.BucketedTable;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.testing.Db;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Enums are stored as their names. */
class EnumsTest {
  enum Severity {
    WARN,
    ERROR {
      @Override
      public String toString() {
        return "a constant with a body";
      }
    }
  }

  record Alert(
      Severity severity,
      Severity was,
      Severity next,
      Set<Severity> muted,
      Map<Severity, Integer> counts) {}

  @AutoClose private final Saltpan pan = Saltpan.builder(SESSION).build();
  private final String name =
      Db.table(
          "(severity text, bucket int, was ascii, next text, muted set<text>, counts map<text, int>, PRIMARY KEY ((severity, bucket), was))");
  private final BucketedTable<Alert> alerts =
      pan.table(name, Alert.class).buckets("bucket", 1).open();

  @Test
  void inRecordsKeysBoundsAndUpdates() {
    Alert alert =
        new Alert(
            Severity.ERROR, Severity.WARN, null, Set.of(Severity.WARN), Map.of(Severity.ERROR, 2));
    alerts.put(alert);
    assertThat(alerts.query(Severity.ERROR).gt("was", Severity.ERROR).stream())
        .containsExactly(alert);

    alerts
        .update(Severity.ERROR, Severity.WARN)
        .set("next", Severity.ERROR)
        .add("muted", EnumSet.of(Severity.ERROR))
        .run();

    assertThat(alerts.get("ERROR", "WARN"))
        .contains(
            new Alert(
                Severity.ERROR,
                Severity.WARN,
                Severity.ERROR,
                EnumSet.allOf(Severity.class),
                alert.counts()));
    assertThat(SESSION.execute("SELECT JSON severity, was, muted FROM " + name).one().getString(0))
        .isEqualTo(
            "{\"severity\": \"ERROR\", \"was\": \"WARN\", \"muted\": [\"ERROR\", \"WARN\"]}");
  }

  @Test
  void anUpdateUsesTheSessionsCodecForOneEnumBesideTheNamesOfAnother() {
    enum Team {
      DAY,
      NIGHT
    }
    record Rota(String site, int id, Map<Team, Severity> pages) {}
    ((MutableCodecRegistry) SESSION.getContext().getCodecRegistry())
        .register(
            new MappingCodec<String, Team>(TypeCodecs.TEXT, GenericType.of(Team.class)) {
              @Override
              protected Team innerToOuter(String code) {
                return code.equals("d") ? Team.DAY : Team.NIGHT;
              }

              @Override
              protected String outerToInner(Team team) {
                return team == Team.DAY ? "d" : "n";
              }
            });
    String table =
        Db.table(
            "(site text, bucket int, id int, pages map<text, text>, PRIMARY KEY ((site, bucket), id))");
    BucketedTable<Rota> rotas = pan.table(table, Rota.class).buckets("bucket", 1).open();

    rotas.put(new Rota("a", 1, Map.of(Team.NIGHT, Severity.WARN)));
    rotas.update("a", 1).add("pages", Map.of(Team.NIGHT, Severity.ERROR)).run();

    assertThat(SESSION.execute("SELECT pages FROM " + table).one().getObject(0))
        .isEqualTo(Map.of("n", "ERROR"));
  }

  @Test
  void aNameThatTheEnumLacksFailsTheReadWithoutBeingQuoted() {
    SESSION.execute(
        "INSERT INTO "
            + name
            + " (severity, bucket, was, next) VALUES ('WARN', 0, 'WARN', 'SECRET')");

    assertThatThrownBy(() -> alerts.get(Severity.WARN, Severity.WARN))
        .isInstanceOf(SaltpanException.class)
        .hasMessageContaining("cannot read next into Alert")
        .hasMessageNotContaining("SECRET")
        .hasNoCause();
    SESSION.execute(
        "INSERT INTO " + name + " (severity, bucket, was, next) VALUES ('ERROR', 0, 'WARN', '')");
    assertThatThrownBy(() -> alerts.get(Severity.ERROR, Severity.WARN))
        .hasMessageContaining("cannot read next into Alert");
    record Numbered(String severity, String was, Severity counts) {}
    assertRefused(name, pan.table(name, Numbered.class)::open, "counts", "no codec");
  }
}
