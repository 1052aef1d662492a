package io.saltpan.spring;

import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.saltpan.BucketedTable;
import io.saltpan.Page;
import io.saltpan.Saltpan;
import io.saltpan.testing.Db;
import io.saltpan.testing.Resizing;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.cassandra.core.convert.CassandraConverter;
import org.springframework.data.cassandra.core.cql.PrimaryKeyType;
import org.springframework.data.cassandra.core.mapping.PrimaryKeyColumn;
import org.springframework.data.cassandra.core.mapping.Table;
import reactor.adapter.JdkFlowAdapter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Spring Boot applications with no Saltpan bean of their own, and the examples of docs/recipes.md.
 */
class AutoConfigurationTest {
  @Table("reviews")
  public static class ReviewEntity {
    @PrimaryKeyColumn(type = PrimaryKeyType.PARTITIONED, ordinal = 0)
    String product;

    @PrimaryKeyColumn(type = PrimaryKeyType.PARTITIONED, ordinal = 1)
    int bucket;

    @PrimaryKeyColumn(ordinal = 2)
    int id;

    String text;
  }

  @Configuration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  @SuppressWarnings("CheckReturnValue") // A statement's builder changes in place.
  static class Shop {
    @Bean
    BucketedTable<ReviewEntity> reviews(Saltpan pan, CassandraConverter converter) {
      return pan.table(
              "reviews",
              row -> converter.read(ReviewEntity.class, row),
              (review, columns) -> {
                columns.setString("product", review.product);
                columns.setInt("id", review.id);
                columns.setString("text", review.text);
              })
          .open();
    }

    @Bean
    DisposableBean lastWrite(BucketedTable<ReviewEntity> reviews) {
      return () -> reviews.put(review(40));
    }

    @Bean
    MeterRegistry meters() {
      return new SimpleMeterRegistry();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  static class WithItsOwnBean {
    @Bean
    Saltpan own(CqlSession session) {
      return Saltpan.builder(session).build();
    }
  }

  private static ConfigurableApplicationContext start(Class<?> application, String... properties) {
    Node node = SESSION.getMetadata().getNodes().values().iterator().next();
    InetSocketAddress address = (InetSocketAddress) node.getEndPoint().resolve();
    return new SpringApplicationBuilder(application)
        .web(WebApplicationType.NONE)
        .registerShutdownHook(false)
        .properties(
            "spring.main.banner-mode=off",
            "spring.cassandra.contact-points="
                + address.getAddress().getHostAddress()
                + ":"
                + address.getPort(),
            "spring.cassandra.local-datacenter=" + node.getDatacenter(),
            "spring.cassandra.keyspace-name=" + Db.KEYSPACE,
            "spring.cassandra.request.timeout=20s")
        .properties(properties)
        .run();
  }

  private static ReviewEntity review(int id) {
    ReviewEntity review = new ReviewEntity();
    review.product = "kettle";
    review.id = id;
    review.text = "review " + id;
    return review;
  }

  @Test
  void itWaitsForSpringDatasTablesUsesTheApplicationsMetersAndClosesBeforeTheSession() {
    try (var shop =
        start(
            Shop.class,
            "spring.cassandra.schema-action=create-if-not-exists",
            "saltpan.tables.reviews.bucket-column=bucket",
            "saltpan.tables.reviews.buckets=4")) {
      @SuppressWarnings("unchecked")
      BucketedTable<ReviewEntity> reviews = shop.getBean("reviews", BucketedTable.class);
      reviews.putAll(IntStream.range(0, 40).mapToObj(AutoConfigurationTest::review).toList());
      String product = "kettle";

      Mono<Page<ReviewEntity>> page =
          Mono.fromCompletionStage(() -> reviews.query(product).firstAsync(20));
      Flux<ReviewEntity> all =
          JdkFlowAdapter.flowPublisherToFlux(reviews.query(product).publisher());

      assertThat(page.block().items()).hasSize(20);
      assertThat(all.map(review -> review.text).collectList().block())
          .isEqualTo(IntStream.range(0, 40).mapToObj(i -> "review " + i).toList());
      assertThat(Resizing.bucketsIn(Db.KEYSPACE + ".reviews", "product = 'kettle'")).hasSize(4);
      assertThat(
              shop.getBean(MeterRegistry.class)
                  .find("saltpan.calls")
                  .tag("operation", "put_all")
                  .timer()
                  .count())
          .isOne();
    }
    assertThat(SESSION.execute("SELECT id FROM " + Db.KEYSPACE + ".reviews")).hasSize(41);
  }

  @Test
  void itYieldsToTheApplicationsOwnBean() {
    try (var application = start(WithItsOwnBean.class)) {
      assertThat(application.getBeanNamesForType(Saltpan.class)).containsExactly("own");
    }
  }

  @Test
  void itYieldsToAnotherAutoConfiguration() {
    @ImportAutoConfiguration({SaltpanAutoConfiguration.class, StarterOfTheApplication.class})
    class WithAStarter {}
    try (var application = new AnnotationConfigApplicationContext()) {
      application.registerBean(WithAStarter.class, WithAStarter::new);
      application.refresh();
      assertThat(application.getBeanNamesForType(Saltpan.class)).containsExactly("fromTheStarter");
    }
  }

  @Test
  void itLeavesTheNameSaltpanToTheApplication() {
    try (var application = new AnnotationConfigApplicationContext()) {
      application.setAllowBeanDefinitionOverriding(false);
      application.registerBean("saltpan", String.class, () -> "a wrapper");
      application.register(SaltpanAutoConfiguration.class);
      application.refresh();
      assertThat(application.getBean("saltpan")).isEqualTo("a wrapper");
    }
  }

  @Test
  void anApplicationThatNeverAsksForItNeedsNoSession() {
    try (var application = new AnnotationConfigApplicationContext(SaltpanAutoConfiguration.class)) {
      assertThatThrownBy(() -> application.getBean(Saltpan.class))
          .hasMessageContaining("CqlSession");
    }
  }

  @Test
  void theMetadataForIdesHasEverySettingOfReferenceConf() throws IOException {
    JsonNode metadata =
        new ObjectMapper()
            .readTree(
                Path.of("src/main/resources/META-INF/spring-configuration-metadata.json").toFile());
    Config reference =
        ConfigFactory.parseFile(Path.of("src/main/resources/reference.conf").toFile());
    Set<String> settings = new HashSet<>();
    reference.getObject("saltpan").keySet().forEach(name -> settings.add("saltpan." + name));
    settings.remove("saltpan.table-defaults");
    reference
        .getObject("saltpan.table-defaults")
        .keySet()
        .forEach(name -> settings.add("saltpan.table-defaults." + name));

    assertThat(metadata.get("properties").findValuesAsText("name"))
        .containsExactlyInAnyOrderElementsOf(settings);
  }

  @Test
  void aServiceIsTestedWithAShortLeaseAndItsOwnClock() {
    record Log(String severity, Instant at, int id) {}
    CqlSession session = SESSION;
    Instant now = Instant.parse("2026-03-01T00:00:30Z");
    String name =
        Db.table(
            "(severity text, day text, bucket int, at timestamp, id int, PRIMARY KEY ((severity, day, bucket), at, id))");

    Saltpan pan =
        Saltpan.builder(session)
            .layoutLease(Duration.ofMillis(500)) // a resize then takes three seconds
            .maxClockSkew(Duration.ofMillis(50))
            .clock(Clock.fixed(now, ZoneOffset.UTC)) // for last(…), periods and the retention
            .build();

    try (pan) {
      BucketedTable<Log> logs =
          pan.table(name, Log.class)
              .buckets("bucket", 4)
              .timeBuckets("day", "at", Duration.ofDays(1))
              .open();
      logs.putAll(
          List.of(
              new Log("ERROR", now.minusSeconds(50), 1),
              new Log("ERROR", now.minusSeconds(70), 2)));
      assertThat(logs.query("ERROR").last(Duration.ofMinutes(1)).stream())
          .extracting(Log::id)
          .containsExactly(1);
    }
  }
}
