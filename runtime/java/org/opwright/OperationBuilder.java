package org.opwright;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.opwright.internal.Scalars;

/** Collects an operation's arguments by their names in the spec. Generated code calls this. */
public final class OperationBuilder {
  private final ExecutionEnvironment env;
  private final OpDefinition definition;
  private final String name;
  private final Map<String, List<Output<?>>> inputs = new LinkedHashMap<>();
  private final Map<String, Object> attrs = new LinkedHashMap<>();
  private final List<Operation> controlInputs = new ArrayList<>();

  /** Starts an operation. {@link org.opwright.op.Scope#opBuilder} also works out its name. */
  public OperationBuilder(ExecutionEnvironment env, OpDefinition definition, String name) {
    this.env = env;
    this.definition = definition;
    this.name = name;
  }

  /** Sets an input. */
  public OperationBuilder addInput(String input, Operand<?> operand) {
    inputs.put(input, List.of(outputOf(input, operand)));
    return this;
  }

  /** Sets an input to a plain number, as {@code constant} takes one. */
  public OperationBuilder addInput(String input, Number number) {
    Tensor scalar = Scalars.of(present(input, number));
    return addInput(input, env.addLiteral(name + "/" + input, scalar).output(0));
  }

  /** Sets an input that is a list. */
  public OperationBuilder addInputList(String input, Iterable<? extends Operand<?>> operands) {
    return addItems(input, present(input, operands));
  }

  /** Has another operation run first, whenever this one runs. */
  public OperationBuilder addControlInput(Operation control) {
    checkOwn("a control dependency", control, control::name);
    controlInputs.add(control);
    return this;
  }

  /**
   * Sets an attr to a {@code Long}, {@code Float}, {@code Double}, {@code Boolean}, {@code String},
   * tensor class, {@code Shape}, {@link Tensor} or {@link ConcreteFunction}, or to a list of one.
   */
  public OperationBuilder setAttr(String attr, Object value) {
    attrs.put(attr, OperationAttributeInspector.frozen(present(attr, value)));
    return this;
  }

  /** Sets a {@code float} attr to any {@code Number}, or a list of them to an {@code Iterable}. */
  public OperationBuilder setFloatAttr(String attr, Object value) {
    return setAttr(attr, OperationAttributeInspector.floating(value));
  }

  /** Sets a {@code value} attr to a number, a bool, a string, or nested lists or arrays of them. */
  public OperationBuilder setValueAttr(String attr, Object value) {
    return setAttr(attr, OperationAttributeInspector.free(attr, present(attr, value)));
  }

  /** Sets what the options hold. Later ones win. */
  public OperationBuilder setOptions(RawOpOptions[] options) {
    for (int i = 0; options != null && i < options.length; i++) {
      present("options", options[i]).values.forEach(this::setOption);
    }
    return this;
  }

  /** Adds the operation to its graph, or runs it in its eager session. */
  public Operation build() {
    env.checkOpen();
    return env.add(name, new Node(definition, inputs, attrs, controlInputs));
  }

  private void setOption(String option, Object value) {
    if (definition.defaults.containsKey(option)) {
      setAttr(option, value);
    } else {
      addItems(option, value instanceof List<?> items ? items : List.of(value));
    }
  }

  private OperationBuilder addItems(String input, Iterable<?> operands) {
    List<Output<?>> outputs = new ArrayList<>();
    operands.forEach(operand -> outputs.add(outputOf(input, (Operand<?>) operand)));
    inputs.put(input, List.copyOf(outputs));
    return this;
  }

  private Output<?> outputOf(String input, Operand<?> operand) {
    Output<?> output = present(input, operand).asOutput();
    checkOwn(input, output.op(), output::name);
    return output;
  }

  private void checkOwn(String role, Operation operation, Supplier<String> culprit) {
    ExecutionEnvironment other = operation.env();
    if (other != env && !(env.isEager() && other.isEager() && other.worker == env.worker)) {
      throw new InvalidArgumentException(
          "%s: %s is %s, which belongs to another %s"
              .formatted(
                  definition.name,
                  role,
                  culprit.get(),
                  env.isEager() && other.isEager() ? "worker" : "graph or eager session"));
    }
    other.checkOpen();
  }

  private <V> V present(String argument, V value) {
    if (value == null) {
      throw new NullPointerException(definition.name + ": " + argument + " is null");
    }
    return value;
  }
}
