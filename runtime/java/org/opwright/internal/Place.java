package org.opwright.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Where a worker finds some bytes.
 *
 * @param inode tells the file from one that has since taken its name, or is 0 if none can
 */
public record Place(String path, long inode, long offset) {
  static Place of(Path file, long offset) throws IOException {
    boolean unix = file.getFileSystem().supportedFileAttributeViews().contains("unix");
    long inode = unix ? (Long) Files.getAttribute(file, "unix:ino") : 0;
    return new Place(file.toString(), inode, offset);
  }

  public Place at(long otherOffset) {
    return new Place(path, inode, otherOffset);
  }
}
