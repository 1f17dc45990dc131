package org.opwright;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.opwright.internal.Dtype;
import org.opwright.ndarray.DoubleNdArray;
import org.opwright.ndarray.FloatNdArray;
import org.opwright.ndarray.Shape;
import org.opwright.types.TString;
import org.opwright.types.family.TType;

/**
 * Reads values from text. Generated code calls this for those that are too large to be written as
 * expressions, since a method holds only 64 KB of code.
 *
 * <p>One space parts the words of a text. A string is a {@code '} and then its URL encoding, and a
 * shape is {@code [2,3]} or {@code ?}. A tensor is its shape and then its elements, row-major, of
 * which a complex one takes two words.
 */
public final class Literals {
  private Literals() {}

  /** Reads a list of integers. */
  public static List<Long> longs(String text) {
    return words(text).map(Long::valueOf).toList();
  }

  /** Reads a list of real numbers. */
  public static List<Double> doubles(String text) {
    return words(text).map(Double::valueOf).toList();
  }

  /** Reads a list of bools, each 0 or 1. */
  public static List<Boolean> booleans(String text) {
    return words(text).map("1"::equals).toList();
  }

  /** Reads a list of strings. */
  public static List<String> strings(String text) {
    return words(text).map(Literals::string).toList();
  }

  /** Reads a list of Python functions, whose names are strings. */
  public static List<ConcreteFunction> functions(String text) {
    return strings(text).stream().map(ConcreteFunction::of).toList();
  }

  /** Reads a list of dtypes, by their names in specs. */
  @SuppressWarnings("unchecked")
  public static <T extends TType> List<Class<? extends T>> dtypes(String text) {
    return words(text).<Class<? extends T>>map(x -> (Class<T>) tensorClass(x)).toList();
  }

  /** Reads a shape. */
  public static Shape shape(String text) {
    if (text.equals("?")) {
      return Shape.unknown();
    }
    String sizes = text.substring(1, text.length() - 1).replace(',', ' ');
    return Shape.of(words(sizes).mapToLong(Long::parseLong).toArray());
  }

  /** Reads a list of shapes. */
  public static List<Shape> shapes(String text) {
    return words(text).map(Literals::shape).toList();
  }

  /** Reads a tensor. */
  public static <T extends TType> T tensor(Class<T> type, String text) {
    String[] words = text.split(" ");
    Shape shape = shape(words[0]);
    List<String> elements = Arrays.asList(words).subList(1, words.length);
    T tensor = Tensor.of(type, shape);
    if (tensor instanceof TString strings) {
      strings.copyFrom(elements.stream().map(Literals::string).toArray(String[]::new));
    } else if (tensor instanceof DoubleNdArray doubles) {
      doubles.copyFrom(elements.stream().mapToDouble(Double::parseDouble).toArray());
    } else if (tensor instanceof FloatNdArray floats) {
      float[] values = new float[elements.size()];
      for (int i = 0; i < values.length; i++) {
        values[i] = (float) Double.parseDouble(elements.get(i));
      }
      floats.copyFrom(values);
    } else {
      return Tensor.of(type, shape, integers(elements, Dtype.of(type).width()));
    }
    return tensor;
  }

  /** Reads a list of tensors, each after its dtype's name, with {@code ;} between them. */
  public static List<Tensor> tensors(String text) {
    return Stream.of(text.split(";"))
        .map(item -> item.split(" ", 2))
        .<Tensor>map(parts -> tensor(tensorClass(parts[0]), parts[1]))
        .toList();
  }

  /** Reads a {@code value} attr, in which the words {@code [} and {@code ]} enclose a list. */
  public static Object value(String text) {
    return values(words(text).iterator()).get(0);
  }

  private static List<Object> values(Iterator<String> words) {
    List<Object> items = new ArrayList<>();
    for (String word; words.hasNext() && !(word = words.next()).equals("]"); ) {
      items.add(word.equals("[") ? values(words) : scalar(word));
    }
    return items;
  }

  private static Object scalar(String word) {
    if (word.startsWith("'")) {
      return string(word);
    }
    if (word.equals("true") || word.equals("false")) {
      return Boolean.valueOf(word);
    }
    return word.matches("-?[0-9]+") ? (Object) Long.valueOf(word) : Double.valueOf(word);
  }

  private static Stream<String> words(String text) {
    return text.isEmpty() ? Stream.empty() : Stream.of(text.split(" "));
  }

  private static String string(String word) {
    return URLDecoder.decode(word.substring(1), UTF_8);
  }

  private static Class<? extends TType> tensorClass(String dtype) {
    return Dtype.named(dtype).tensorClass();
  }

  private static ByteBuffer integers(List<String> words, int width) {
    ByteBuffer bytes = ByteBuffer.allocate(words.size() * width).order(ByteOrder.LITTLE_ENDIAN);
    for (String word : words) {
      long value = word.startsWith("-") ? Long.parseLong(word) : Long.parseUnsignedLong(word);
      for (int i = 0; i < width; i++) {
        bytes.put((byte) (value >> (Byte.SIZE * i)));
      }
    }
    return bytes.flip();
  }
}
