package org.opwright.internal;

/** A view of consecutive values. */
record RangeValues(Values base, long start, long size) implements Values {
  @Override
  public Class<?> type() {
    return base.type();
  }

  @Override
  public Object owner() {
    return base.owner();
  }

  @Override
  public Object get(long position) {
    return base.get(start + position);
  }

  @Override
  public void set(long position, Object value) {
    base.set(start + position, value);
  }

  @Override
  public void read(long position, Object array, int offset, int count) {
    base.read(start + position, array, offset, count);
  }

  @Override
  public void write(long position, Object array, int offset, int count) {
    base.write(start + position, array, offset, count);
  }

  @Override
  public Values range(long from, long count) {
    return base.range(start + from, count);
  }
}
