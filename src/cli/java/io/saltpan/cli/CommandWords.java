package io.saltpan.cli;

import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Rewords the library's advice, which names its methods, for someone who has only commands. */
final class CommandWords {
  private static final Map<String, String> WORDS =
      Map.ofEntries(
          Map.entry("pendingResize().run()", "the command resume"),
          Map.entry("call pendingResize().cancel()", "run the command cancel"),
          Map.entry("Run or cancel pendingResize()", "Resume or cancel it"),
          Map.entry(
              "Call pauseAutoResize(), and then run pendingResize()",
              "Pause it with the command auto-resize, and then run resume"),
          Map.entry("noOtherClients()", "--no-other-clients"),
          Map.entry("assumeNoTtls()", "--assume-no-ttls"),
          Map.entry("fromNextPeriod()", "--next-period"),
          Map.entry("from(…)", "--from"),
          Map.entry("last(…)", "--last"),
          Map.entry("Run upgrade()", "Run the command upgrade"),
          Map.entry("until upgrade()", "until the command upgrade"),
          Map.entry("and copyFrom this", "and fill it by copyFrom(…)"),
          Map.entry("Pass the key to query(…), and restrict", "Restrict"),
          Map.entry(", or use stream()", ""),
          Map.entry("Choose k from", "Choose --limit from"),
          Map.entry("Create it first, or use one of", "Use one of"),
          Map.entry(
              "missing or empty. Create it first.",
              "missing or empty. Mixed case needs double quotes, as in '\"Shop\".\"Orders\"'."));
  private static final Pattern RESTRICTION = Pattern.compile("\\b(eq|gte?|lte?)\\(\"(.+?)\", …\\)");
  private static final Pattern METHOD = Pattern.compile("\\b[a-z][A-Za-z]+\\(…?\\)");

  private CommandWords() {}

  static String of(String advice) {
    String text = RESTRICTION.matcher(advice).replaceAll("--$1 $2=…");
    for (Map.Entry<String, String> words : WORDS.entrySet()) {
      text = text.replace(words.getKey(), words.getValue());
    }
    List<String> methods =
        METHOD.matcher(text).results().map(MatchResult::group).distinct().toList();
    return methods.isEmpty()
        ? text
        : text + " Only a service's code can call " + String.join(" or ", methods) + ".";
  }
}
