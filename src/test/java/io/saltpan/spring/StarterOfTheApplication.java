package io.saltpan.spring;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.Saltpan;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;

/** An auto-configuration that Boot would put after Saltpan's, if it went by their names alone. */
@AutoConfiguration
class StarterOfTheApplication {
  @Bean
  @Lazy
  @ConditionalOnMissingBean
  Saltpan fromTheStarter(CqlSession session) {
    return Saltpan.builder(session).build();
  }
}
