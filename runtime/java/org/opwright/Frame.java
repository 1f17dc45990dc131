package org.opwright;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.opwright.internal.TensorData.littleEndian;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.opwright.internal.TensorData;

/** One message of the protocol. A blob that was read is null if the heap had no room for it. */
record Frame(Map<?, ?> header, List<byte[]> blobs) {
  private static final int MAX_HEADER_BYTES = 256 << 20;
  private static final int MAX_BLOBS = 1 << 24;

  /** The JDK copies each read and write through native memory, which stays in cache this way. */
  private static final int CHUNK_BYTES = 1 << 16;

  void write(OutputStream out) throws IOException {
    byte[] text = Json.write(header).getBytes(UTF_8);
    writeSize(out, text.length);
    writeSize(out, blobs.size());
    out.write(text);
    for (byte[] blob : blobs) {
      writeSize(out, blob.length);
      for (long at = 0; at < blob.length; at += CHUNK_BYTES) {
        out.write(blob, (int) at, (int) Math.min(CHUNK_BYTES, blob.length - at));
      }
    }
    out.flush();
  }

  static Frame read(InputStream in) throws IOException {
    long headerBytes = readSize(in, MAX_HEADER_BYTES);
    long blobCount = readSize(in, MAX_BLOBS);
    String text = new String(fill(in, new byte[(int) headerBytes]), UTF_8);
    if (!(Json.read(text) instanceof Map<?, ?> header)) {
      throw new ProtocolException("a header is no object");
    }
    List<byte[]> blobs = new ArrayList<>();
    for (int i = 0; i < blobCount; i++) {
      blobs.add(readBlob(in, readSize(in, Long.MAX_VALUE)));
    }
    return new Frame(header, blobs);
  }

  private static byte[] readBlob(InputStream in, long size) throws IOException {
    byte[] blob;
    try {
      blob = size <= TensorData.MAX_BYTES ? new byte[(int) size] : null;
    } catch (OutOfMemoryError full) {
      blob = null;
    }
    if (blob != null) {
      return fill(in, blob);
    }
    // Pass over it, so that the stream stays in step.
    for (long left = size; left > 0; left -= CHUNK_BYTES) {
      fill(in, new byte[(int) Math.min(CHUNK_BYTES, left)]);
    }
    return null;
  }

  private static void writeSize(OutputStream out, long size) throws IOException {
    out.write(littleEndian(new byte[Long.BYTES]).putLong(size).array());
  }

  private static long readSize(InputStream in, long limit) throws IOException {
    long size = littleEndian(fill(in, new byte[Long.BYTES])).getLong();
    if (size < 0 || size > limit) {
      throw new ProtocolException("a size of " + Long.toUnsignedString(size) + " is too large");
    }
    return size;
  }

  private static byte[] fill(InputStream in, byte[] bytes) throws IOException {
    for (int at = 0; at < bytes.length; ) {
      int count = in.read(bytes, at, Math.min(CHUNK_BYTES, bytes.length - at));
      if (count < 0) {
        throw new EOFException();
      }
      at += count;
    }
    return bytes;
  }
}
