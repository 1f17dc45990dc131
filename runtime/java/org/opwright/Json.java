package org.opwright;

import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/** The protocol's JSON, as maps, lists, strings, numbers and booleans. The JDK has no parser. */
final class Json {
  private static final int MAX_DEPTH = 64;

  private final String text;
  private int at;

  private Json(String text) {
    this.text = text;
  }

  static String write(Object value) {
    StringBuilder out = new StringBuilder(512);
    write(value, out);
    return out.toString();
  }

  private static void write(Object value, StringBuilder out) {
    String separator = "";
    if (value instanceof String string) {
      writeString(string, out);
    } else if (value instanceof Map<?, ?> map) {
      out.append('{');
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        write(entry.getKey(), out.append(separator));
        write(entry.getValue(), out.append(':'));
        separator = ",";
      }
      out.append('}');
    } else if (value instanceof List<?> list) {
      out.append('[');
      for (Object item : list) {
        write(item, out.append(separator));
        separator = ",";
      }
      out.append(']');
    } else if (value instanceof Integer || value instanceof Long) {
      out.append(((Number) value).longValue());
    } else {
      // Java spells numbers, NaN and the infinities as the protocol does.
      out.append(value instanceof long[] sizes ? Arrays.toString(sizes) : value);
    }
  }

  private static void writeString(String string, StringBuilder out) {
    out.append('"');
    int written = 0;
    for (int i = 0; i < string.length(); i++) {
      char c = string.charAt(i);
      if (c < ' ' || c > '~' || c == '"' || c == '\\') {
        out.append(string, written, i).append("\\u").append(HexFormat.of().toHexDigits(c));
        written = i + 1;
      }
    }
    out.append(string.substring(written)).append('"');
  }

  /** Reads a reply's header, whose numbers are all integers. */
  static Object read(String text) throws ProtocolException {
    Json json = new Json(text);
    try {
      return json.value(0);
    } catch (IllegalArgumentException | IndexOutOfBoundsException malformed) {
      throw new ProtocolException("a header is no JSON at character " + json.at);
    }
  }

  private Object value(int depth) {
    require(depth < MAX_DEPTH);
    if (take("\"")) {
      return string();
    }
    if (take("{")) {
      Map<String, Object> map = new HashMap<>();
      while (!take("}")) {
        require((map.isEmpty() || take(",")) && take("\""));
        String key = string();
        require(take(":"));
        map.put(key, value(depth + 1));
      }
      return map;
    }
    if (take("[")) {
      List<Object> list = new ArrayList<>();
      while (!take("]")) {
        require(list.isEmpty() || take(","));
        list.add(value(depth + 1));
      }
      return list;
    }
    int start = at;
    while (",]} \t\r\n".indexOf(text.charAt(at)) < 0) {
      at++;
    }
    String word = text.substring(start, at);
    return switch (word) {
      case "null" -> null;
      case "true", "false" -> Boolean.valueOf(word);
      default -> Long.valueOf(word);
    };
  }

  /** Reads the rest of a string, after its opening quote. */
  private String string() {
    StringBuilder out = new StringBuilder();
    for (char c = text.charAt(at++); c != '"'; c = text.charAt(at++)) {
      if (c != '\\') {
        out.append(c);
      } else if (text.charAt(at) == 'u') {
        out.append((char) HexFormat.fromHexDigits(text, at + 1, at + 5));
        at += 5;
      } else {
        out.append("\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(text.charAt(at++))));
      }
    }
    return out.toString();
  }

  private boolean take(String token) {
    while (text.charAt(at) <= ' ') {
      at++;
    }
    boolean found = text.startsWith(token, at);
    at += found ? token.length() : 0;
    return found;
  }

  private static void require(boolean wellFormed) {
    if (!wellFormed) {
      throw new IllegalArgumentException();
    }
  }
}
