package io.saltpan.internal.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.datastax.oss.driver.api.core.CqlIdentifier;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.MurmurHash3;
import org.jspecify.annotations.Nullable;

/**
 * A table's keyspace and name as the server stores them, and the errors that start with that name.
 */
public record TableName(String keyspace, String table) {
  private static final String PART = "(\\w+|\"\\w+\")";
  private static final Pattern NAME = Pattern.compile("(?:" + PART + "\\.)?" + PART);

  /** The longest name that every version of Cassandra takes. */
  private static final int MAX_NAME = 48;

  /** Reads a name by CQL's rules: it is lower case unless quoted. */
  public static TableName parse(@Nullable String name, Optional<CqlIdentifier> sessionKeyspace) {
    Matcher parts = NAME.matcher(name == null ? "" : name.strip());
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          name + ": not a table name. Write keyspace.table, with double quotes around mixed case.");
    }
    String keyspace =
        Optional.ofNullable(parts.group(1))
            .map(TableName::unquote)
            .or(() -> sessionKeyspace.map(CqlIdentifier::asInternal))
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        name + ": the session has no keyspace. Write keyspace." + name + "."));
    return new TableName(keyspace, unquote(parts.group(2)));
  }

  static String unquote(String name) {
    return name.length() > 1 && name.startsWith("\"") && name.endsWith("\"")
        ? name.substring(1, name.length() - 1).replace("\"\"", "\"")
        : name.toLowerCase(Locale.ROOT);
  }

  /** Always quoted, since the driver's list of words that need it trails the server's. */
  static String quote(String name) {
    return CqlIdentifier.fromInternal(name).asCql(false);
  }

  static String display(String name) {
    return CqlIdentifier.fromInternal(name).asCql(true);
  }

  public String cql() {
    return quote(keyspace) + "." + quote(table);
  }

  /** The name of one of this table's side tables. It is a stored format: see docs/formats.md. */
  public TableName withSuffix(String suffix) {
    String stem = table;
    if (stem.length() + suffix.length() > MAX_NAME) {
      String hash = "_%08x".formatted(MurmurHash3.hash32x86(stem.getBytes(UTF_8)));
      stem = stem.substring(0, MAX_NAME - suffix.length() - hash.length()) + hash;
    }
    return new TableName(keyspace, stem + suffix);
  }

  /** The error for a caller's mistake on this table. */
  public IllegalArgumentException refuse(String problem) {
    return new IllegalArgumentException(this + ": " + problem);
  }

  /** Returns an argument, or refuses it if it is null. */
  public <V> V given(String what, @Nullable V argument) {
    if (argument == null) {
      throw refuse(what + " is null.");
    }
    return argument;
  }

  @Override
  public String toString() {
    return display(keyspace) + "." + display(table);
  }
}
