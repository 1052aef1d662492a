package io.saltpan.internal.merge;

import static com.datastax.oss.driver.api.core.type.DataTypes.ASCII;
import static com.datastax.oss.driver.api.core.type.DataTypes.BIGINT;
import static com.datastax.oss.driver.api.core.type.DataTypes.BLOB;
import static com.datastax.oss.driver.api.core.type.DataTypes.BOOLEAN;
import static com.datastax.oss.driver.api.core.type.DataTypes.DATE;
import static com.datastax.oss.driver.api.core.type.DataTypes.DECIMAL;
import static com.datastax.oss.driver.api.core.type.DataTypes.DOUBLE;
import static com.datastax.oss.driver.api.core.type.DataTypes.FLOAT;
import static com.datastax.oss.driver.api.core.type.DataTypes.INET;
import static com.datastax.oss.driver.api.core.type.DataTypes.INT;
import static com.datastax.oss.driver.api.core.type.DataTypes.SMALLINT;
import static com.datastax.oss.driver.api.core.type.DataTypes.TEXT;
import static com.datastax.oss.driver.api.core.type.DataTypes.TIME;
import static com.datastax.oss.driver.api.core.type.DataTypes.TIMESTAMP;
import static com.datastax.oss.driver.api.core.type.DataTypes.TIMEUUID;
import static com.datastax.oss.driver.api.core.type.DataTypes.TINYINT;
import static com.datastax.oss.driver.api.core.type.DataTypes.UUID;
import static com.datastax.oss.driver.api.core.type.DataTypes.VARINT;
import static io.saltpan.internal.merge.Values.embedded;
import static io.saltpan.internal.merge.Values.hex;
import static io.saltpan.internal.merge.Values.literal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.internal.core.type.UserDefinedTypeBuilder;
import io.saltpan.internal.cql.ValueOrder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ValueOrderTest {
  @Test
  void integersAndTimestampsAreSigned() {
    ascending(TINYINT, "-128", "-1", "0", "127");
    ascending(SMALLINT, "-32768", "-1", "0", "255", "256");
    ascending(INT, "-2147483648", "-1", "0", "128", "2147483647");
    ascending(BIGINT, "-9223372036854775808", "-1", "0", "128", "9223372036854775807");
    ascending(TIMESTAMP, "-1", "0", "1700000000000");
  }

  @Test
  void datesAndTimesAreUnsigned() {
    ascending(DATE, "'1969-12-31'", "'1970-01-01'", "'2026-01-01'");
    ascending(TIME, "'00:00:00'", "'00:00:00.000000128'", "'23:59:59'");
  }

  @Test
  void anyNonzeroBooleanIsTrue() {
    ascending(BOOLEAN, "false", "true");
    same(BOOLEAN, hex("01"), hex("ff"));
  }

  @Test
  void textGoesByBytesAndNotByChars() {
    ascending(TEXT, "'a'", "'a\0'", "'ab'", "'é'", "'\uFFFD'", "'\uD83D\uDE00'");
    ascending(ASCII, "'Z'", "'a'", "'abcdefgh'", "'abcdefghi'");
  }

  @Test
  void blobsAndAddressesAreUnsigned() {
    ascending(BLOB, "0x00", "0x0000", "0x7f", "0x80", "0xff");
    ascending(INET, "'::1'", "'10.0.0.1'", "'2001:db8::1'", "'192.168.0.1'", "'fe80::1'");
  }

  @Test
  void blobsOfEveryLengthAgreeWithTheJdk() {
    Random random = new Random(1);
    for (int i = 0; i < 20_000; i++) {
      byte[] a = new byte[random.nextInt(30)];
      random.nextBytes(a);
      byte[] b = Arrays.copyOf(a, random.nextInt(30));
      if (b.length > 0 && random.nextBoolean()) {
        b[random.nextInt(b.length)] = (byte) random.nextInt();
      }
      check(BLOB, ByteBuffer.wrap(a), ByteBuffer.wrap(b), Arrays.compareUnsigned(a, b));
    }
  }

  @Test
  void bigNumbersIgnorePaddingAndScale() {
    ascending(VARINT, "-99999999999999999999", "-129", "-1", "0", "128", "99999999999999999999");
    same(VARINT, hex("01"), hex("000001"));
    same(VARINT, hex("80"), hex("ff80"));
    ascending(DECIMAL, "-1E+400", "-1.5", "0", "0.09", "0.1", "2", "10", "1E+400");
    same(DECIMAL, literal(DECIMAL, "1.0"), literal(DECIMAL, "1.00"));
  }

  @Test
  void floatsPutNegativeZeroFirstAndEveryNanLast() {
    for (DataType type : List.of(FLOAT, DOUBLE)) {
      ascending(type, "-Infinity", "-2", "-1", "-0.0", "0.0", "1E-44", "1", "Infinity", "NaN");
    }
    same(FLOAT, hex("7fc00000"), hex("ff800001"));
    same(DOUBLE, hex("7ff8000000000000"), hex("fff0000000000001"));
  }

  @Test
  void uuidsGoByVersionThenTimeOrBytes() {
    ascending(
        UUID,
        "ffffffff-0000-1000-0000-000000000000",
        "00000000-ffff-1000-0000-000000000000",
        "00000000-0000-1001-7f00-000000000000",
        "00000000-0000-1001-8000-000000000000",
        "00000000-0000-4fff-8000-000000000000",
        "00000000-0001-4000-8000-000000000000",
        "80000000-0000-4000-8000-000000000000",
        "00000000-0000-7000-8000-000000000000",
        "00000000-0000-f000-8000-000000000000");
  }

  @Test
  void timeuuidsEndInSignedBytes() {
    ascending(
        TIMEUUID,
        "ffffffff-0000-1000-7f00-000000000000",
        "00000000-0001-1000-8000-000000000080",
        "00000000-0001-1000-8000-000000000000",
        "00000000-0001-1000-8000-00000000007f",
        "00000000-0001-1000-0000-000000000000");
  }

  @Test
  void tuplesPutNullFirstAndTakeMissingFieldsAsNull() {
    DataType type = DataTypes.tupleOf(INT, TEXT);
    ascending(type, "(null,null)", "(null,'a')", "(-1,'z')", "(1,null)", "(1,'')", "(1,'a')");
    same(type, hex("00000004 00000001"), literal(type, "(1,null)"));
    check(type, hex("00000004 00000001"), literal(type, "(1,'')"), -1);
  }

  @Test
  void udtsGoByField() {
    DataType type =
        new UserDefinedTypeBuilder("shop", "size").withField("w", INT).withField("h", INT).build();
    ascending(type, "{h:9}", "{w:-1,h:5}", "{w:1}", "{w:1,h:-1}");
  }

  @Test
  void collectionsGoByElementThenSize() {
    ascending(DataTypes.frozenListOf(INT), "[]", "[-1,5]", "[1]", "[1,-1]", "[2]");
    ascending(DataTypes.frozenSetOf(TEXT), "{}", "{'a','z'}", "{'aa'}", "{'b'}");
    ascending(DataTypes.frozenMapOf(INT, INT), "{}", "{-1:9}", "{1:-1,2:0}", "{1:1}", "{1:1,2:0}");
    DataType nested = DataTypes.frozenListOf(DataTypes.frozenListOf(DECIMAL));
    ascending(nested, "[[]]", "[[1],[9]]", "[[1,0]]", "[[2]]");
    same(nested, literal(nested, "[[1.0]]"), literal(nested, "[[1.00]]"));
  }

  @Test
  void vectorsGoByElement() {
    ascending(DataTypes.vectorOf(FLOAT, 2), "[-2, 9]", "[-1, -1]", "[-1, 0]", "[1, -9]");
    ascending(
        DataTypes.vectorOf(TEXT, 2),
        "['a', 'b']",
        "['" + "a".repeat(200) + "', 'a']",
        "['b', 'a']");
    // The server gives each smallint a length, and a nested vector of ints none.
    check(DataTypes.vectorOf(SMALLINT, 2), hex("020001 02ffff"), hex("020001 020000"), -1);
    DataType nested = DataTypes.vectorOf(DataTypes.vectorOf(INT, 1), 2);
    check(nested, hex("00000001 ffffffff"), hex("00000001 00000000"), -1);
  }

  @Test
  void namesATypeWithNoKnownOrder() {
    refused(DataTypes.DURATION, "duration");
    refused(DataTypes.COUNTER, "counter");
    refused(DataTypes.custom("com.example.Odd"), "com.example.Odd");
    refused(DataTypes.tupleOf(INT, DataTypes.DURATION), "duration");
  }

  private static void refused(DataType type, String name) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ValueOrder.of(type))
        .withMessageContaining(name);
  }

  /** Checks every pair of the literals, and that the empty value precedes them all. */
  private static void ascending(DataType type, String... literals) {
    List<ByteBuffer> values = new ArrayList<>(List.of(Values.EMPTY));
    Arrays.stream(literals).forEach(cql -> values.add(literal(type, cql)));
    for (int i = 0; i < values.size(); i++) {
      for (int j = 0; j < values.size(); j++) {
        check(type, values.get(i), values.get(j), i - j);
      }
    }
  }

  private static void same(DataType type, ByteBuffer a, ByteBuffer b) {
    check(type, a, b, 0);
    check(type, b, a, 0);
  }

  private static void check(DataType type, ByteBuffer a, ByteBuffer b, int expected) {
    Comparator<ByteBuffer> order = ValueOrder.of(type);
    ByteBuffer left = embedded(a, 3);
    ByteBuffer right = embedded(b, 9);

    assertThat(List.of(order.compare(a, b), order.compare(left, right)))
        .as(() -> type + ": " + Values.show(a) + " against " + Values.show(b))
        .map(Integer::signum)
        .containsOnly(Integer.signum(expected));
    assertThat(List.of(left.position(), right.position())).containsExactly(3, 9);
  }
}
