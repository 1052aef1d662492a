package io.saltpan.cli;

import java.io.Console;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * Finds the user and the password. No option takes the password, which other users could then see.
 */
final class Login {
  private static final String PASSWORD_VARIABLE = "CASSANDRA_PASSWORD";

  /** The section that cqlsh reads. Another may hold another role's password. */
  private static final Pattern OWN_SECTION =
      Pattern.compile("(?ims)^\\uFEFF?\\h*\\[\\h*PlainTextAuthProvider\\h*](.*?)(^\\h*\\[|\\z)");

  /**
   * It has no {@code toString} that shows the password.
   *
   * @param origin where the password is from, to end a sentence
   */
  record Credentials(String user, String password, String origin) {
    @Override
    public String toString() {
      return user;
    }
  }

  @Option(
      names = {"-u", "--user"},
      paramLabel = "ROLE",
      description =
          "Its password comes from $" + PASSWORD_VARIABLE + ", the credentials file, or a prompt.")
  @Nullable String user;

  @Option(
      names = "--credentials",
      paramLabel = "FILE",
      description =
          "A file with the lines username = and password =, as for cqlsh. By default, ~/.cassandra/credentials if it exists.")
  @Nullable Path file;

  /**
   * {@code configured} says whether the driver's own file has a login, which beats the default
   * file.
   */
  Optional<Credentials> find(Terminal terminal, boolean configured) {
    Path usual = terminal.home().resolve(".cassandra").resolve("credentials");
    Path source = file != null ? file : !configured && Files.exists(usual) ? usual : null;
    String text = source == null ? "" : read(source);
    Optional<String> stored = setting(source, text, "username");
    String name = user != null ? user : stored.orElse(null);
    if (name == null && file != null) {
      throw Failure.badInput(file + " has no line username = …. Add it, or give --user.");
    } else if (name == null) {
      return Optional.empty();
    }
    // A password that is stored for another role must not be sent for this one.
    Optional<Credentials> inFile =
        setting(source, text, "password")
            .filter(unused -> stored.orElse(name).equals(name))
            .map(
                password ->
                    new Credentials(
                        name,
                        password,
                        source + ", where quotes and comments count as part of a value"));
    Optional<Credentials> inVariable =
        terminal
            .variable(PASSWORD_VARIABLE)
            .map(password -> new Credentials(name, password, "$" + PASSWORD_VARIABLE));
    return (file != null ? inFile.or(() -> inVariable) : inVariable.or(() -> inFile))
        .or(() -> Optional.of(new Credentials(name, ask(terminal, name), "the prompt")));
  }

  private static String read(Path path) {
    try {
      String text = Files.readString(path);
      Matcher section = OWN_SECTION.matcher(text);
      return section.find() ? section.group(1) : text;
    } catch (NoSuchFileException e) {
      throw Failure.badInput("there is no file %s.".formatted(path));
    } catch (IOException e) {
      throw Failure.badInput(
          e instanceof CharacterCodingException
              ? path + " is not UTF-8. Save it as that."
              : "cannot read %s (%s).".formatted(path, e.getClass().getSimpleName()));
    }
  }

  /** As in cqlsh, a name may have any case. A blank value counts as none. */
  private static Optional<String> setting(@Nullable Path source, String text, String name) {
    Matcher line =
        Pattern.compile("(?im)^\\uFEFF?\\h*" + name + "\\h*[=:]\\h*+(.+?)\\h*$").matcher(text);
    List<String> values = line.results().map(found -> found.group(1)).distinct().toList();
    if (values.size() > 1) {
      throw Failure.badInput("%s has more than one %s. Keep one.".formatted(source, name));
    }
    return values.stream().findFirst();
  }

  private static String ask(Terminal terminal, String name) {
    Console console = terminal.console();
    char[] typed = console == null ? null : console.readPassword("Password for %s: ", name);
    if (typed == null) {
      throw Failure.badInput(
          "there is no password for %s. Set %s, or give --credentials a file with that username and its password."
              .formatted(name, PASSWORD_VARIABLE));
    }
    return new String(typed);
  }
}
