package io.saltpan.cassandra;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Follows a node's log, the only place short of JMX where it says which peers it sees as up. */
final class NodeLog {
  private static final Pattern VERDICT =
      Pattern.compile("InetAddress \\S*/(\\S+) is now (UP|DOWN)");
  private static final int TAIL_LINES = 40;
  private static final int TAIL_WIDTH = 400;

  private final Path file;
  private final Set<String> peersUp = new HashSet<>();
  private final Deque<String> tail = new ArrayDeque<>();
  private boolean startupComplete;
  private long position;

  NodeLog(Path file) {
    this.file = file;
  }

  synchronized boolean showsStartupComplete() {
    catchUp();
    return startupComplete;
  }

  synchronized boolean showsUp(Member peer) {
    catchUp();
    return peersUp.contains(ContactPoints.format(peer.gossip()));
  }

  synchronized String tail() {
    catchUp();
    return tail.stream()
        .map(line -> line.length() > TAIL_WIDTH ? line.substring(0, TAIL_WIDTH) + "..." : line)
        .collect(joining(System.lineSeparator()));
  }

  /** What was said of a peer before its restart no longer counts. */
  synchronized void forget(Member peer) {
    catchUp();
    peersUp.remove(ContactPoints.format(peer.gossip()));
  }

  /** Nor does anything that this node said before its own. */
  synchronized void reset() {
    catchUp();
    startupComplete = false;
    peersUp.clear();
    tail.clear();
  }

  private void catchUp() {
    try (InputStream in = Files.newInputStream(file)) {
      in.skipNBytes(position);
      byte[] bytes = in.readAllBytes();
      // The last line may still be half written.
      int whole = bytes.length;
      while (whole > 0 && bytes[whole - 1] != '\n') {
        whole--;
      }
      position += whole;
      new String(bytes, 0, whole, UTF_8).lines().forEach(this::note);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void note(String line) {
    startupComplete |= line.endsWith("Startup complete");
    Matcher verdict = VERDICT.matcher(line);
    if (verdict.find()) {
      if (verdict.group(2).equals("UP")) {
        peersUp.add(verdict.group(1));
      } else {
        peersUp.remove(verdict.group(1));
      }
    }
    tail.addLast(line);
    if (tail.size() > TAIL_LINES) {
      tail.removeFirst();
    }
  }
}
