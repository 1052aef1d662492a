package io.saltpan.internal.config;

import java.text.Normalizer;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Recognises configured text that is probably not what its writer meant. It is refused and never
 * repaired: any text is a valid key, so a wrong guess would silently select another key. No
 * description of a problem holds the text itself.
 */
final class SuspectText {

  /** Leaves out the two joiners, which emoji and several scripts need. */
  private static final String INVISIBLE = "[\\p{Cf}&&[^\\u200C\\u200D]]";

  private static final String NO_BREAK_SPACE = "[\\u00A0\\u2007\\u202F]";
  private static final Pattern UNREADABLE =
      Pattern.compile(INVISIBLE + "|" + NO_BREAK_SPACE + "|\\x00");

  /** The bytes of one non-ASCII character in UTF-8, each taken for a character of Latin-1. */
  private static final String UTF_8_AS_LATIN_1 =
      "[\\xC2-\\xDF][\\x80-\\xBF]|[\\xE0-\\xEF][\\x80-\\xBF]{2}|[\\xF0-\\xF4][\\x80-\\xBF]{3}";

  private SuspectText() {}

  /** Why a value shows that its file was read in another encoding than it was saved in. */
  static Optional<String> encodingProblem(String text) {
    if (text.contains("\uFFFD")) {
      return Optional.of("has bytes that are not UTF-8. Save the file as UTF-8.");
    }
    // Real Latin-1 text may hold such a sequence by chance, but then has other accents as well.
    if (!isAscii(text) && isAscii(text.replaceAll(UTF_8_AS_LATIN_1, ""))) {
      return Optional.of(
          "is UTF-8 that was read as Latin-1, as Spring reads .properties files. Use YAML, or \\uXXXX escapes.");
    }
    return Optional.empty();
  }

  /**
   * Why a text key may differ from the one that it looks like.
   *
   * @param hasQuoting whether the source is HOCON or JSON. There, the syntax removes comments,
   *     double quotes and outer spaces, so any that remain were quoted on purpose.
   */
  static Optional<String> keyProblem(String key, boolean hasQuoting) {
    if (has(key, INVISIBLE)) {
      return Optional.of("has an invisible character, such as a zero-width space");
    } else if (has(key, NO_BREAK_SPACE)) {
      return Optional.of("has a no-break space");
    } else if (Normalizer.normalize(key, Normalizer.Form.NFC).length() < key.length()) {
      return Optional.of("has an accent that is stored apart from its letter (Unicode NFD)");
    } else if (has(key, "^'.*'$") || (!hasQuoting && has(key, "^\".*\"$"))) {
      return Optional.of("is in quotes that would be part of the key");
    } else if (hasQuoting) {
      return Optional.empty();
    } else if (!key.equals(key.strip())) {
      return Optional.of("starts or ends with white space");
    } else if (has(key, "\\p{Cc}")) {
      return Optional.of("has a control character, as a single backslash can give in .properties");
    } else if (has(key, "\\s#\\s")) {
      return Optional.of("ends with what looks like a comment, which would be part of the key");
    }
    return Optional.empty();
  }

  /** Escapes the characters that a reader of a message could not see. */
  static String visible(String text) {
    return UNREADABLE
        .matcher(text)
        .replaceAll(
            match -> Matcher.quoteReplacement("\\u%04X".formatted(match.group().codePointAt(0))));
  }

  private static boolean has(String text, String regex) {
    return Pattern.compile(regex).matcher(text).find();
  }

  private static boolean isAscii(String text) {
    return text.chars().allMatch(c -> c < 0x80);
  }
}
