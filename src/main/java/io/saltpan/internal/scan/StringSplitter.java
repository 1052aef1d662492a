package io.saltpan.internal.scan;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the values at which to cut a range of text or blobs into many pieces, when reading it
 * whole meets the server's tombstone limit. It works on whole characters, since the server refuses
 * malformed text. A blob counts as a string with one character for each byte.
 */
enum StringSplitter {
  ASCII(US_ASCII, 0x7F),
  TEXT(UTF_8, Character.MAX_CODE_POINT),
  BLOB(ISO_8859_1, 0xFF);

  /** Each character that keys share costs two failed requests, so the search has to end. */
  private static final int MAX_LENGTH = 1024;

  private static final int AFTER_ASCII = 0x80;
  private static final int NONE = -1;
  private static final int SURROGATES = Character.MAX_SURROGATE - Character.MIN_SURROGATE + 1;

  private final Charset charset;
  private final int lastCharacter;

  StringSplitter(Charset charset, int lastCodePoint) {
    this.charset = charset;
    this.lastCharacter = numberOf(lastCodePoint);
  }

  /** The shortest strings that spread over a range, of which a null end is open. */
  List<ByteBuffer> cuts(@Nullable ByteBuffer low, @Nullable ByteBuffer high) {
    int[] from = characters(low);
    int[] to = characters(high);
    List<ByteBuffer> cuts = new ArrayList<>();
    // The cuts start as the low end does. Once that differs from the high end, any ending will do.
    boolean belowHigh = high == null;
    boolean hasCut = false;
    for (int at = 0; !hasCut && at <= from.length && at < MAX_LENGTH; at++) {
      int first = at < from.length ? from[at] : NONE;
      int last = belowHigh ? lastCharacter + 1 : at < to.length ? to[at] : NONE;
      for (int character : spread(first + 1, last - 1)) {
        cuts.add(join(from, at, character));
        hasCut = true;
      }
      if (!belowHigh && first < last) {
        cuts.add(join(from, at, last));
        belowHigh = true;
      }
    }
    if (low == null || high == null) {
      addNeighbours(low == null ? to : from, cuts);
    }
    return cuts;
  }

  /** Keys tend to start as a known key does, so cut on both sides of each of its prefixes. */
  private void addNeighbours(int[] known, List<ByteBuffer> cuts) {
    int length = Math.min(known.length, MAX_LENGTH);
    for (int at = length - 1; at >= 0; at -= 1 + length / (2 * ValueSplitter.PIECES)) {
      cuts.add(join(known, at, known[at]));
      for (int next : spread(known[at] + 1, Math.min(known[at] + 1, lastCharacter))) {
        cuts.add(join(known, at, next));
      }
    }
  }

  /** Some of the characters from one to another, starting with the first. */
  private List<Integer> spread(int first, int last) {
    // Most text is ASCII, which is a tiny part of Unicode.
    int end = this == TEXT && first < AFTER_ASCII ? Math.min(last, AFTER_ASCII) : last;
    int step = Math.max(1, (end - first + ValueSplitter.PIECES - 1) / ValueSplitter.PIECES);
    List<Integer> characters = new ArrayList<>();
    for (int next = first; next < end + step && first <= end; next += step) {
      characters.add(Math.min(next, end));
    }
    return characters;
  }

  private int[] characters(@Nullable ByteBuffer value) {
    return value == null
        ? new int[0]
        : charset.decode(value.duplicate()).codePoints().map(StringSplitter::numberOf).toArray();
  }

  private ByteBuffer join(int[] start, int length, int character) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i <= length; i++) {
      int number = i < length ? start[i] : character;
      text.appendCodePoint(number < Character.MIN_SURROGATE ? number : number + SURROGATES);
    }
    return ByteBuffer.wrap(text.toString().getBytes(charset));
  }

  /** Characters are numbered without the gap of the surrogates, which no text may hold. */
  private static int numberOf(int codePoint) {
    return codePoint < Character.MIN_SURROGATE ? codePoint : codePoint - SURROGATES;
  }
}
