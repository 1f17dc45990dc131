package org.opwright.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.Arrays;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.opwright.Tensor;
import org.opwright.ndarray.Shape;

/** Maps tensors from files, be they NumPy's {@code .npy} or bare elements, and saves them. */
public final class TensorFiles {
  private static final String MAGIC = "\u0093NUMPY";
  private static final String SIZES = "\\(((?:\\s*+\\d{1,18}(?!\\d)L?\\s*+,?){0,64})\\s*\\)";
  private static final int MAX_HEADER = 1 << 16;
  private static final int ALIGNMENT = 64;
  private static final Map<String, String> KINDS =
      Map.of("i", "int", "u", "uint", "f", "float", "c", "complex");

  private TensorFiles() {}

  public static TensorData map(Dtype dtype, Shape shape, Path file, long offset)
      throws IOException {
    return mapping(file, opened -> map(opened, file, dtype, shape, offset));
  }

  public static TensorData mapNpy(Path file) throws IOException {
    return mapping(file, opened -> mapNpy(opened, file));
  }

  /** Writes a new file and renames it, so that whatever has mapped the old one keeps its values. */
  public static void saveNpy(Tensor tensor, Path file) throws IOException {
    TensorData data = TensorValues.of(tensor).forReading();
    byte[] header = header(data.dtype(), data.shape());
    refuseIrregular(file);
    boolean exists = Files.exists(file);
    Path target = exists ? file.toRealPath() : file;
    checkFolder(file, target.toAbsolutePath().getParent());
    Path partial = target.resolveSibling(".opwright-" + UUID.randomUUID());
    try {
      try (FileChannel channel = FileChannel.open(partial, CREATE_NEW, WRITE)) {
        if (exists && Files.getFileAttributeView(target, PosixFileAttributeView.class) != null) {
          Files.setPosixFilePermissions(partial, Files.getPosixFilePermissions(target));
        }
        OutputStream out = Channels.newOutputStream(channel);
        out.write(header);
        data.bytes().writeTo(out);
        channel.force(false);
      }
      Files.move(partial, target, ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  /** Reading a folder fails without naming it, and opening a pipe waits for its other end. */
  private static void refuseIrregular(Path file) throws IOException {
    if (Files.exists(file) && !Files.isRegularFile(file)) {
      throw refusal(file, "is not a regular file");
    }
  }

  /** Otherwise the error would name the temporary file, which the caller does not know. */
  private static void checkFolder(Path file, Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      throw new NoSuchFileException(file.toString(), null, "there is no folder " + folder);
    }
    if (!Files.isWritable(folder)) {
      throw new AccessDeniedException(file.toString(), null, "cannot write in " + folder);
    }
  }

  private static byte[] header(Dtype dtype, Shape shape) {
    Matcher name = Pattern.compile("q?([iufc])[a-z]+\\d+").matcher(dtype.toString());
    if (dtype != Dtype.BOOL && !name.matches()) {
      throw new IllegalArgumentException("a .npy file cannot hold " + dtype);
    }
    String code = dtype == Dtype.BOOL ? "|b1" : "<" + name.group(1) + dtype.width();
    String sizes = Arrays.stream(shape.asArray()).mapToObj(size -> size + ",").collect(joining());
    String text = "{'descr': '" + code + "', 'fortran_order': False, 'shape': (" + sizes + ")}";
    // After the magic, the version and the text's length, spaces align the elements.
    text += " ".repeat(-(MAGIC.length() + 4 + text.length() + 1) & (ALIGNMENT - 1)) + "\n";
    String length = "" + (char) (text.length() & 0xFF) + (char) (text.length() >> Byte.SIZE);
    return (MAGIC + "\1\0" + length + text).getBytes(ISO_8859_1);
  }

  private interface Mapper {
    TensorData map(SharedFile opened) throws IOException;
  }

  private static TensorData mapping(Path file, Mapper mapper) throws IOException {
    refuseIrregular(file);
    SharedFile opened = SharedFile.open(file);
    try {
      return mapper.map(opened);
    } catch (IOException | RuntimeException refused) {
      opened.close();
      throw refused;
    }
  }

  private static TensorData mapNpy(SharedFile opened, Path file) throws IOException {
    byte[] start = Channels.newInputStream(opened.channel).readNBytes(MAX_HEADER);
    String text = new String(start, ISO_8859_1);
    if (start.length < 12 || !text.startsWith(MAGIC) || start[6] < 1 || start[6] > 3) {
      throw refusal(file, "is not a .npy file");
    }
    ByteBuffer sizes = ByteBuffer.wrap(start).order(ByteOrder.LITTLE_ENDIAN);
    long end = start[6] == 1 ? 10 + sizes.getChar(8) : 12 + (sizes.getInt(8) & 0xFFFFFFFFL);
    String header = text.substring(0, (int) Math.min(end, start.length));
    Dtype dtype = dtype(file, header);
    long[] shape =
        Pattern.compile("\\d+")
            .matcher(entry(file, header, "shape", SIZES))
            .results()
            .mapToLong(size -> Long.parseLong(size.group()))
            .toArray();
    if (entry(file, header, "fortran_order", "(True|False)").equals("True")
        && Arrays.stream(shape).filter(size -> size > 1).count() > 1) {
      throw refusal(file, "is in Fortran order: save numpy.ascontiguousarray(array)");
    }
    return map(opened, file, dtype, Shape.of(shape), end);
  }

  private static Dtype dtype(Path file, String header) throws IOException {
    String code = entry(file, header, "descr", "['\"]?([^'\"]*)");
    Matcher parts = Pattern.compile("([<>|=])([iufc])(\\d{1,2})").matcher(code);
    Dtype dtype = code.equals("|b1") ? Dtype.BOOL : Dtype.UNKNOWN;
    if (parts.matches()) {
      dtype = Dtype.named(KINDS.get(parts.group(2)) + Byte.SIZE * Integer.parseInt(parts.group(3)));
    }
    if (dtype == Dtype.UNKNOWN) {
      throw refusal(file, "has the dtype " + code + ", but only numbers and bools can be mapped");
    }
    if (code.startsWith(">") && dtype.width() > 1) {
      throw refusal(file, "is big-endian: save array.astype('<" + code.substring(1) + "')");
    }
    return dtype;
  }

  private static String entry(Path file, String header, String key, String value)
      throws IOException {
    Matcher found = Pattern.compile("['\"]" + key + "['\"]\\s*:\\s*" + value).matcher(header);
    if (!found.find()) {
      throw refusal(file, "is not a .npy file: its header has no " + key);
    }
    return found.group(1);
  }

  private static TensorData map(SharedFile opened, Path file, Dtype dtype, Shape shape, long at)
      throws IOException {
    if (dtype == Dtype.STRING) {
      throw new IllegalArgumentException("strings cannot be mapped");
    }
    long size = TensorData.count(dtype, shape) * dtype.width();
    if (at < 0 || at % dtype.valueWidth() != 0) {
      throw new IllegalArgumentException(
          "%s must start at a multiple of %s bytes, got %s"
              .formatted(dtype, dtype.valueWidth(), at));
    }
    if (size > opened.channel.size() - at) {
      throw refusal(
          file,
          "has %s bytes, but %s of shape %s takes %s, from byte %s on"
              .formatted(opened.channel.size(), dtype, shape, size, at));
    }
    return new TensorData(dtype, shape, Bytes.map(opened, at, size), null);
  }

  private static IOException refusal(Path file, String problem) {
    return new IOException(file + " " + problem);
  }
}
