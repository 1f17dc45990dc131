package org.opwright;

import java.util.AbstractMap.SimpleImmutableEntry;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.opwright.types.family.TType;

/**
 * The tensors that a run fetched, in order. An optional output that is absent is null. Closing the
 * result closes them all.
 */
public final class Result implements AutoCloseable, Iterable<Map.Entry<String, Tensor>> {
  private final List<Output<?>> outputs;
  private final List<String> names;
  private final List<Tensor> tensors;
  private volatile boolean closed;

  Result(List<Output<?>> outputs, List<String> names, List<Tensor> tensors) {
    this.outputs = outputs;
    this.names = names;
    this.tensors = tensors;
  }

  /** Returns the number of fetches. */
  public int size() {
    return outputs.size();
  }

  /** Returns a tensor by its position among the fetches. */
  public Tensor get(int index) {
    if (closed) {
      throw new IllegalStateException("the result is closed");
    }
    return tensors.get(index);
  }

  /** Returns the tensor of an operand that was fetched, with its type. */
  @SuppressWarnings("unchecked")
  public <T extends TType> T get(Operand<T> operand) {
    int index = outputs.indexOf(operand.asOutput());
    if (index < 0) {
      throw new InvalidArgumentException(operand.asOutput().name() + " was not fetched");
    }
    return (T) get(index);
  }

  /** Returns a tensor by its output's name, in which {@code :0} may be left out. */
  public Optional<Tensor> get(String name) {
    String full = name.contains(":") ? name : name + ":0";
    return IntStream.range(0, size())
        .boxed()
        .filter(index -> outputs.get(index).name().equals(full))
        .findFirst()
        .map(index -> get(index));
  }

  /** Returns the names in order: as {@code fetch} was given them, or else the outputs' own. */
  public Set<String> keySet() {
    return Collections.unmodifiableSet(new LinkedHashSet<>(names));
  }

  /** Returns each fetch's name, as {@link #keySet} has it, with its tensor. */
  @Override
  public Iterator<Map.Entry<String, Tensor>> iterator() {
    return IntStream.range(0, size())
        .<Map.Entry<String, Tensor>>mapToObj(
            index -> new SimpleImmutableEntry<>(names.get(index), get(index)))
        .iterator();
  }

  @Override
  public void close() {
    closed = true;
    tensors.stream().filter(Objects::nonNull).forEach(Tensor::close);
  }
}
