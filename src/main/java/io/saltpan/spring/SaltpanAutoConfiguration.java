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
  private static final String NAME = "io.saltpan.Saltpan";

  /**
   * The beans that create Spring Data's tables and run its scripts. They may not be on the class
   * path.
   */
  private static final List<String> SCHEMA_CREATORS =
      List.of(
          "org.springframework.data.cassandra.SessionFactory",
          "org.springframework.data.cassandra.core.cql.session.init.SessionFactoryInitializer");

  /** Closing this bean closes the session that it wraps, so Spring must close Saltpan first. */
  private static final String REACTIVE_SESSION =
      "org.springframework.data.cassandra.ReactiveSession";

  private static final String METER_REGISTRY = "io.micrometer.core.instrument.MeterRegistry";

  SaltpanAutoConfiguration() {}

  /**
   * It is lazy, as Boot's session is: an application that never asks for it opens no connection.
   * Its name is qualified, since the application may have a bean of another type named saltpan.
   */
  @Bean(NAME)
  @Lazy
  @ConditionalOnMissingBean
  Saltpan saltpan(
      CqlSession session, Environment environment, ConfigurableListableBeanFactory beans) {
    // Building checks the configured tables against the schema, so they have to exist first.
    SCHEMA_CREATORS.forEach(name -> dependOn(name, beans));
    dependOn(REACTIVE_SESSION, beans);
    Saltpan.Builder builder = Saltpan.builder(session).config(SpringSettings.of(environment));
    if (ClassUtils.isPresent(METER_REGISTRY, beans.getBeanClassLoader())) {
      BootMetrics.addTo(builder, beans);
    }
    return builder.build();
  }

  /** Has the beans of a type made before Saltpan, and closed after it. */
  private static void dependOn(String type, ConfigurableListableBeanFactory beans) {
    ClassLoader loader = beans.getBeanClassLoader();
    if (ClassUtils.isPresent(type, loader)) {
      beans
          .getBeansOfType(ClassUtils.resolveClassName(type, loader))
          .keySet()
          .forEach(name -> beans.registerDependentBean(name, NAME));
    }
  }

  /** A class of its own, so that an application which excludes Micrometer never loads it. */
  private static final class BootMetrics {
    static void addTo(Saltpan.Builder builder, ListableBeanFactory beans) {
      beans.getBeanProvider(MeterRegistry.class).ifUnique(builder::metrics);
    }
  }
}
