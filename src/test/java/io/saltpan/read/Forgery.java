package io.saltpan.read;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;
import java.util.zip.CRC32C;

/** Changes cursors, as a careless or a crafty client of a service might. */
final class Forgery {
  private static final int HEADER_BYTES = 16;
  private static final byte[] EDGES = {0, 1, 0x7F, (byte) 0x80, (byte) 0xC1, (byte) 0xE0, -1};

  private Forgery() {}

  /** Changes, drops, adds or cuts off characters. */
  static String damage(String cursor, Random random) {
    int at = random.nextInt(cursor.length());
    String other = String.valueOf((char) random.nextInt(random.nextBoolean() ? 128 : 0x3000));
    String damaged =
        switch (random.nextInt(5)) {
          case 0 -> cursor.substring(0, at) + other + cursor.substring(at + 1);
          case 1 -> cursor.substring(0, at) + cursor.substring(at + 1);
          case 2 -> cursor.substring(0, at) + other + cursor.substring(at);
          case 3 -> cursor.substring(0, at);
          default -> cursor + (random.nextBoolean() ? "=" : other);
        };
    return damaged.equals(cursor) ? damage(cursor, random) : damaged;
  }

  /** Changes a byte or two, mostly of the clustering values, and mends the checksum. */
  static String forge(String cursor, Random random) {
    byte[] bytes = body(cursor);
    for (int i = random.nextInt(2); i >= 0; i--) {
      int from = random.nextInt(8) == 0 ? 0 : HEADER_BYTES;
      bytes[random.nextInt(from, bytes.length)] =
          random.nextBoolean() ? EDGES[random.nextInt(EDGES.length)] : (byte) random.nextInt();
    }
    return sealed(bytes);
  }

  /** The same cursor with other clustering values. */
  static String at(String cursor, Raw... values) {
    ByteBuffer bytes = ByteBuffer.allocate(1 << 17).put(body(cursor), 0, HEADER_BYTES);
    for (Raw value : values) {
      bytes.putShort((short) value.bytes().remaining()).put(value.bytes());
    }
    return sealed(Arrays.copyOf(bytes.array(), bytes.position()));
  }

  /** All but the checksum. */
  static byte[] body(String cursor) {
    byte[] bytes = Base64.getUrlDecoder().decode(cursor);
    return Arrays.copyOf(bytes, bytes.length - Integer.BYTES);
  }

  static String sealed(byte[] body) {
    CRC32C crc = new CRC32C();
    crc.update(body);
    ByteBuffer bytes = ByteBuffer.allocate(body.length + Integer.BYTES);
    return Base64.getUrlEncoder()
        .withoutPadding()
        .encodeToString(bytes.put(body).putInt((int) crc.getValue()).array());
  }
}
