package io.saltpan.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Every Java example in the manual is a stretch of code that is compiled and run. */
class DocsTest {
  private static final Pattern JAVA_BLOCK = Pattern.compile("(?ms)^ *```java\\R(.*?)^ *```");

  @Test
  void everyJavaExampleIsInATestOrTheDemo() throws IOException {
    List<String> sources = new ArrayList<>();
    for (Path source : filesIn(".java", "src/test/java", "src/demo/java")) {
      sources.add(unindented(Files.readString(source)));
    }
    List<String> examples = new ArrayList<>();
    List<String> strays = new ArrayList<>();

    for (Path page : filesIn(".md", "README.md", "docs")) {
      Matcher blocks = JAVA_BLOCK.matcher(Files.readString(page));
      while (blocks.find()) {
        String example = unindented(blocks.group(1));
        examples.add(example);
        if (sources.stream().noneMatch(source -> source.contains(example))) {
          strays.add(page + ":" + example);
        }
      }
    }

    assertThat(examples).isNotEmpty();
    assertThat(strays).as("examples that are in no Java file").isEmpty();
  }

  /** Whole lines, each between line breaks. */
  private static String unindented(String text) {
    return text.lines().map(String::strip).collect(Collectors.joining("\n", "\n", "\n"));
  }

  private static List<Path> filesIn(String suffix, String... roots) throws IOException {
    List<Path> found = new ArrayList<>();
    for (Path root : Stream.of(roots).map(Path::of).filter(Files::exists).toList()) {
      try (Stream<Path> files = Files.walk(root)) {
        files.filter(file -> file.toString().endsWith(suffix)).forEach(found::add);
      }
    }
    return found;
  }
}
