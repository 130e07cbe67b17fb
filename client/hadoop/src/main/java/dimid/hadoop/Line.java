package dimid.hadoop;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.time.ZonedDateTime;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.UUID;
import org.apache.hadoop.io.BinaryComparable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.mapreduce.lib.db.DBWritable;

/** A record as a line of CSV, in which quotes keep any text apart from NULL and from syntax. */
final class Line {
  /** The one that the record named, or null. */
  String jobFile;

  private byte[] bytes = new byte[256];
  private int size;
  private final List<Object> parameters = new ArrayList<>();
  private final PreparedStatement statement =
      (PreparedStatement)
          Proxy.newProxyInstance(
              Line.class.getClassLoader(),
              new Class<?>[] {PreparedStatement.class},
              (proxy, method, arguments) -> setParameter(method, arguments));

  byte[] bytes() {
    return bytes;
  }

  int size() {
    return size;
  }

  void spell(Object key, Object value) throws IOException {
    jobFile = null;
    size = 0;
    addFields(key);
    if (!(key instanceof DBWritable)) { // DBOutputFormat ignores the value too
      addFields(value);
    }
    if (size == 0) {
      throw new IOException("a record has no fields");
    }
    bytes[size - 1] = '\n';
  }

  private void addFields(Object fields) throws IOException {
    if (fields instanceof DimidRecord) {
      jobFile = ((DimidRecord) fields).jobFile;
      for (Object value : ((DimidRecord) fields).values) {
        addValue(value);
      }
    } else if (fields instanceof DBWritable) {
      addParameters((DBWritable) fields);
    } else if (fields instanceof Text) {
      addTabSeparated(((Text) fields).getBytes(), ((Text) fields).getLength());
    } else if (fields != null && !(fields instanceof NullWritable)) {
      addValue(fields);
    }
  }

  private void addParameters(DBWritable row) throws IOException {
    parameters.clear();
    try {
      row.write(statement);
    } catch (SQLException failure) {
      throw new IOException(failure);
    }
    for (Object value : parameters) {
      addValue(value);
    }
  }

  /** Stands for every method of the statement. A parameter that is skipped holds an exception. */
  private Object setParameter(Method method, Object[] arguments) throws SQLException {
    boolean isNull = method.getName().equals("setNull");
    boolean isPlain = method.getParameterCount() == 2 && arguments[0] instanceof Integer;
    if (!isNull && !(isPlain && method.getName().startsWith("set"))) {
      throw new SQLFeatureNotSupportedException("dimid does not offer " + method);
    }
    int index = (Integer) arguments[0];
    while (parameters.size() < index) {
      parameters.add(new SQLException("parameter " + (parameters.size() + 1) + " is not set"));
    }
    parameters.set(index - 1, isNull ? null : arguments[1]);
    return null;
  }

  private void addTabSeparated(byte[] text, int end) {
    for (int start = 0, at = 0; at <= end; at++) {
      if (at == end || text[at] == '\t') {
        boolean isNull = at - start == 2 && text[start] == '\\' && text[start + 1] == 'N';
        add(text, start, at, !isNull);
        start = at + 1;
      }
    }
  }

  private void addValue(Object value) throws IOException {
    if (value instanceof BinaryComparable) {
      add(((BinaryComparable) value).getBytes(), 0, ((BinaryComparable) value).getLength(), true);
      return;
    }
    boolean isNull = value == null || value instanceof NullWritable;
    Object plain = isNull ? "\\N" : value;
    byte[] text = plain instanceof byte[] ? (byte[]) plain : textOf(plain).getBytes(UTF_8);
    add(text, 0, text.length, !isNull && !(value instanceof Number));
  }

  private static String textOf(Object value) throws IOException {
    if (value instanceof SQLException) {
      throw new IOException((SQLException) value);
    } else if (value instanceof BigDecimal) {
      return ((BigDecimal) value).toPlainString();
    } else if (value instanceof ZonedDateTime) {
      return ((ZonedDateTime) value).toOffsetDateTime().toString();
    } else if (value.getClass() == Date.class) {
      return ((Date) value).toInstant().toString();
    } else if (value instanceof CharSequence
        || value instanceof Number
        || value instanceof Boolean
        || value instanceof Character
        || value instanceof Enum
        || value instanceof UUID
        || value instanceof Date
        || value instanceof Temporal
        || isPrimitiveWritable(value)) {
      return value.toString();
    }
    throw new IOException("dimid cannot spell a " + value.getClass() + "; emit a DimidRecord");
  }

  private static boolean isPrimitiveWritable(Object value) {
    return value instanceof WritableComparable
        && value.getClass().getName().startsWith("org.apache.hadoop.io.");
  }

  private void add(byte[] text, int start, int end, boolean isQuoted) {
    int most = size + 2 * (end - start) + 3;
    if (most > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(most, 2 * bytes.length));
    }
    if (isQuoted) {
      bytes[size++] = '"';
    }
    for (int at = start; at < end; at++) {
      if (text[at] == '"') {
        bytes[size++] = '"';
      }
      bytes[size++] = text[at];
    }
    if (isQuoted) {
      bytes[size++] = '"';
    }
    bytes[size++] = ',';
  }
}
