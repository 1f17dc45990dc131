package org.opwright;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * As much of a spec as it takes to know an operation's outputs and their dtypes without a worker.
 * Generated code makes one for each op. Names are those of the spec.
 */
public final class OpDefinition {
  final OpLibrary library;
  final String name;
  final List<Argument> inputs;
  final List<Argument> outputs;
  final boolean derivesDtypes;

  /** Has every attr, with null for one that has no default. */
  final Map<String, Object> defaults;

  /**
   * The defaults of the attrs that a caller may set. Each call sends them, so that it does what the
   * classes say even if the Python package has other defaults.
   */
  final Map<String, Object> sentDefaults;

  private OpDefinition(Builder builder) {
    library = builder.library;
    name = builder.name;
    inputs = List.copyOf(builder.inputs);
    outputs = List.copyOf(builder.outputs);
    defaults = new HashMap<>(builder.defaults);
    sentDefaults = new HashMap<>(defaults);
    sentDefaults.values().removeIf(Objects::isNull);
    for (Argument input : inputs) {
      sentDefaults.remove(input.type);
      sentDefaults.remove(input.length);
    }
    derivesDtypes = Stream.concat(inputs.stream(), outputs.stream()).anyMatch(x -> x.derived);
  }

  /** Returns an argument's position among the inputs or the outputs. */
  int position(List<Argument> arguments, String argumentName) {
    for (int i = 0; i < arguments.size(); i++) {
      if (arguments.get(i).name.equals(argumentName)) {
        return i;
      }
    }
    String kind = arguments == inputs ? "input" : "output";
    throw new IllegalArgumentException(name + " has no " + kind + " '" + argumentName + "'");
  }

  /** An input or an output. Only its builder writes to it. */
  static final class Argument {
    final String name;
    final String type;
    boolean list;
    boolean mixed;
    boolean opaque;
    boolean derived;
    boolean weak;
    String length;

    private Argument(String name, String type) {
      this.name = name;
      this.type = type;
    }
  }

  /** Takes the arguments in the spec's order. A modifier applies to the last input or output. */
  public static final class Builder {
    private final OpLibrary library;
    private final String name;
    private final List<Argument> inputs = new ArrayList<>();
    private final List<Argument> outputs = new ArrayList<>();
    private final Map<String, Object> defaults = new HashMap<>();
    private Argument last;

    Builder(OpLibrary library, String name) {
      this.library = library;
      this.name = name;
    }

    /** Adds an input. Its type is an attr, a dtype, a set of dtypes or an opaque type. */
    public Builder input(String name, String type) {
      last = new Argument(name, type);
      inputs.add(last);
      return this;
    }

    /** Adds an output, with a type like an input's. */
    public Builder output(String name, String type) {
      last = new Argument(name, type);
      outputs.add(last);
      return this;
    }

    /** Makes it a list of one dtype. */
    public Builder list() {
      last.list = true;
      return this;
    }

    /** Makes it a list in which each tensor has its own dtype. */
    public Builder mixed() {
      last.mixed = true;
      return list();
    }

    /** Names the attr that holds the list's length. An output may have a rule in its place. */
    public Builder length(String attr) {
      last.length = attr;
      return this;
    }

    /** Says that its type is opaque. */
    public Builder opaque() {
      last.opaque = true;
      return this;
    }

    /**
     * Says that only the worker knows what an input binds its type to, as when it is promoted, or
     * what an output's type comes to.
     */
    public Builder derived() {
      last.derived = true;
      return this;
    }

    /** Says that a plain number, given as this input, gives way to the op's tensors. */
    public Builder weak() {
      last.weak = true;
      return this;
    }

    /** Adds an attr that has no default. */
    public Builder attr(String name) {
      defaults.put(name, null);
      return this;
    }

    /** Adds an attr with a default, given as {@link OperationBuilder#setAttr} takes it. */
    public Builder attr(String name, Object defaultValue) {
      defaults.put(name, OperationAttributeInspector.frozen(defaultValue));
      return this;
    }

    /** Returns the definition. */
    public OpDefinition build() {
      last = null;
      return new OpDefinition(this);
    }
  }
}
