package io.saltpan.cli;

import com.typesafe.config.Config;
import java.nio.file.Path;
import java.security.InvalidAlgorithmParameterException;
import java.security.UnrecoverableKeyException;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Checks the TLS settings of a driver's file. The driver ignores those that it does not recognise,
 * and would then send the password in clear to a node that allows both.
 */
final class TlsSettings {
  static final String SECTION = "datastax-java-driver.advanced.ssl-engine-factory";

  /** Outside the driver's section, only its own word counts: a service has other TLS settings. */
  private static final Pattern MEANT_FOR_TLS =
      Pattern.compile(
          "(?i)ssl.?engine.?factory|^datastax-java-driver.*[._-](ssl|tls|trust.?store|key.?store)");

  private TlsSettings() {}

  /** {@code whole} is all of the file, and not only the driver's section. */
  static void check(Config whole, Path file) {
    if (!Connection.hasSettings(whole, SECTION)) {
      Optional<String> misplaced =
          whole.entrySet().stream()
              .map(Map.Entry::getKey)
              .filter(MEANT_FOR_TLS.asPredicate())
              .min(String::compareTo);
      if (misplaced.isPresent()) {
        throw Failure.badInput(
            "%s: the driver would ignore %s, and connect without TLS. Put it under %s."
                .formatted(file, misplaced.get(), SECTION));
      }
    } else if (whole.hasPath(SECTION + ".keystore-path")
        && !whole.hasPath(SECTION + ".keystore-password")) {
      throw Failure.badInput(file + " has a keystore-path. Add its keystore-password.");
    }
  }

  /** The cause of an error that the JDK raises about a store, whose own words do not give it. */
  static Optional<String> causeOf(Throwable error) {
    String message = String.valueOf(error.getMessage());
    if (error instanceof UnrecoverableKeyException) {
      return Optional.of("the password of a trust store or key store is wrong");
    } else if (error instanceof InvalidAlgorithmParameterException
        && message.contains("trustAnchors")) {
      return Optional.of("the trust store is empty, or its truststore-password is missing");
    } else if (message.equals("Invalid keystore format")) {
      return Optional.of(
          "a store is neither PKCS12 nor JKS. Put a PEM certificate into one with keytool -importcert");
    }
    return Optional.empty();
  }
}
