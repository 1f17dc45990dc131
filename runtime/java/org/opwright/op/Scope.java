package org.opwright.op;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.opwright.ExecutionEnvironment;
import org.opwright.OpDefinition;
import org.opwright.OperationBuilder;

/**
 * Where new operations go, and what they are called. A scope is immutable.
 *
 * <p>In a graph, an operation's name is its sub-scopes and then its class's name, joined by
 * slashes. A name that is taken gains {@code _1}, {@code _2} and so on.
 */
public final class Scope {
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9.][A-Za-z0-9_./-]*");

  private final ExecutionEnvironment env;
  private final String prefix;
  private final String opName;
  private final List<Op> controls;

  /** Makes a scope with no prefix. */
  public Scope(ExecutionEnvironment env) {
    this(Objects.requireNonNull(env, "env"), "", null, List.of());
  }

  private Scope(ExecutionEnvironment env, String prefix, String opName, List<Op> controls) {
    this.env = env;
    this.prefix = prefix;
    this.opName = opName;
    this.controls = controls;
  }

  /** Returns the graph or eager session that gets the operations. */
  public ExecutionEnvironment env() {
    return env;
  }

  /** Returns a scope whose operations have names that start with this one and a slash. */
  public Scope withSubScope(String name) {
    return new Scope(env, env.uniqueName(prefix + checked(name)) + "/", null, controls);
  }

  /** Returns a scope whose operations have this name in place of their class's. */
  public Scope withName(String name) {
    return new Scope(env, prefix, checked(name), controls);
  }

  /** Returns a sub-scope with the name that {@link #withName} set, or else with this one. */
  public Scope withNameAsSubScope(String defaultName) {
    return withSubScope(opName == null ? defaultName : opName);
  }

  /**
   * Returns a scope whose operations run after these, in place of any that were set before.
   * Constants and placeholders wait for nothing, and in an eager session all has run already.
   */
  public Scope withControlDependencies(Iterable<? extends Op> ops) {
    List<Op> copy = new ArrayList<>();
    ops.forEach(copy::add);
    return new Scope(env, prefix, opName, List.copyOf(copy));
  }

  /** The same as {@link #withControlDependencies(Iterable)}. */
  public Scope withControlDependencies(Op... ops) {
    return withControlDependencies(List.of(ops));
  }

  /** Returns the full name for a new operation, before a graph makes it unique. */
  public String makeOpName(String defaultName) {
    return prefix + (opName == null ? defaultName : opName);
  }

  /** Starts an operation. Generated code calls this. */
  public OperationBuilder opBuilder(OpDefinition definition, String defaultName) {
    OperationBuilder builder = new OperationBuilder(env, definition, makeOpName(defaultName));
    controls.forEach(control -> builder.addControlInput(control.op()));
    return builder;
  }

  private static String checked(String name) {
    if (!NAME.matcher(name).matches()) {
      throw new IllegalArgumentException("the name '" + name + "' does not match " + NAME);
    }
    return name;
  }
}
