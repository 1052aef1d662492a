package io.saltpan.internal.config;

import java.text.Normalizer;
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

  /** Refuses a value that shows that its file was read in another encoding than it was saved in. */
  static void refuseWrongEncoding(ConfigSetting setting, String text) {
    if (text.contains("\uFFFD")) {
      throw setting.refuse("has bytes that are not UTF-8. Save the file as UTF-8.");
    }
    // Real Latin-1 text may hold such a sequence by chance, but then has other accents as well.
    if (!isAscii(text) && isAscii(text.replaceAll(UTF_8_AS_LATIN_1, ""))) {
      throw setting.refuse(
          "is UTF-8 that was read as Latin-1, as Spring reads .properties files. Use YAML, or \\uXXXX escapes.");
    }
  }

  /**
   * Refuses a text key that may differ from the one that it looks like. It would match no row, and
   * the real key would get the default count.
   */
  static void refuseLookalike(ConfigSetting setting) {
    String key = setting.verbatim();
    // Only HOCON and JSON give line numbers. Their syntax removes comments, double quotes and outer
    // spaces, so any that remain were quoted on purpose.
    boolean hasQuoting = setting.value().origin().lineNumber() >= 0;
    String problem = null;
    if (has(key, INVISIBLE)) {
      problem = "has an invisible character, such as a zero-width space";
    } else if (has(key, NO_BREAK_SPACE)) {
      problem = "has a no-break space";
    } else if (Normalizer.normalize(key, Normalizer.Form.NFC).length() < key.length()) {
      problem = "has an accent that is stored apart from its letter (Unicode NFD)";
    } else if (has(key, "^'.*'$") || (!hasQuoting && has(key, "^\".*\"$"))) {
      problem = "is in quotes that would be part of the key";
    } else if (!hasQuoting && !key.equals(key.strip())) {
      problem = "starts or ends with white space";
    } else if (!hasQuoting && has(key, "\\p{Cc}")) {
      problem = "has a control character, as a single backslash can give in .properties";
    } else if (!hasQuoting && has(key, "\\s#\\s")) {
      problem = "ends with what looks like a comment, which would be part of the key";
    }
    if (problem != null) {
      throw setting.refuse(
          problem + ". Correct it, or if the key really is so, use bucketsFor in code.");
    }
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
