package io.saltpan.spring;

import com.datastax.oss.driver.api.core.CqlSession;
import io.micrometer.core.instrument.MeterRegistry;
import io.saltpan.Saltpan;
import java.util.List;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigureOrder;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/**
 * Gives a Spring Boot application a {@link Saltpan} on its {@link CqlSession}, with the settings
 * under {@code saltpan} in its environment, unless it has such a bean of its own. It comes last, so
 * that it also yields to a bean from another auto-configuration.
 */
@AutoConfiguration
@AutoConfigureOrder(Ordered.LOWEST_PRECEDENCE)
public final class SaltpanAutoConfiguration {
  /**
   * The beans that create Spring Data's tables and run its scripts. They may not be on the class
   * path.
   */
  private static final List<String> SCHEMA_CREATORS =
      List.of(
          "org.springframework.data.cassandra.SessionFactory",
          "org.springframework.data.cassandra.core.cql.session.init.SessionFactoryInitializer");

  private static final String METER_REGISTRY = "io.micrometer.core.instrument.MeterRegistry";

  SaltpanAutoConfiguration() {}

  /**
   * It is lazy, as Boot's session is: an application that never asks for it opens no connection.
   * Its name is qualified, since the application may have a bean of another type named saltpan.
   */
  @Bean("io.saltpan.Saltpan")
  @Lazy
  @ConditionalOnMissingBean
  Saltpan saltpan(
      CqlSession session, Environment environment, ConfigurableListableBeanFactory beans) {
    // Building checks the configured tables against the schema, so they have to exist first.
    SCHEMA_CREATORS.forEach(name -> create(name, beans));
    Saltpan.Builder builder = Saltpan.builder(session).config(SpringSettings.of(environment));
    if (ClassUtils.isPresent(METER_REGISTRY, beans.getBeanClassLoader())) {
      BootMetrics.addTo(builder, beans);
    }
    return builder.build();
  }

  private static void create(String type, ConfigurableListableBeanFactory beans) {
    ClassLoader loader = beans.getBeanClassLoader();
    if (ClassUtils.isPresent(type, loader)) {
      var unused = beans.getBeansOfType(ClassUtils.resolveClassName(type, loader));
    }
  }

  /** A class of its own, so that an application which excludes Micrometer never loads it. */
  private static final class BootMetrics {
    static void addTo(Saltpan.Builder builder, ListableBeanFactory beans) {
      beans.getBeanProvider(MeterRegistry.class).ifUnique(builder::metrics);
    }
  }
}
