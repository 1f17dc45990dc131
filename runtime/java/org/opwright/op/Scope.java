package org.opwright.op;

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

  /** Makes a scope with no prefix. */
  public Scope(ExecutionEnvironment env) {
    this(Objects.requireNonNull(env, "env"), "", null);
  }

  private Scope(ExecutionEnvironment env, String prefix, String opName) {
    this.env = env;
    this.prefix = prefix;
    this.opName = opName;
  }

  /** Returns the graph or eager session that gets the operations. */
  public ExecutionEnvironment env() {
    return env;
  }

  /** Returns a scope whose operations have names that start with this one and a slash. */
  public Scope withSubScope(String name) {
    return new Scope(env, env.uniqueName(prefix + checked(name)) + "/", null);
  }

  /** Returns a scope whose operations have this name in place of their class's. */
  public Scope withName(String name) {
    return new Scope(env, prefix, checked(name));
  }

  /** Returns a sub-scope with the name that {@link #withName} set, or else with this one. */
  public Scope withNameAsSubScope(String defaultName) {
    return withSubScope(opName == null ? defaultName : opName);
  }

  /** Returns the full name for a new operation, before a graph makes it unique. */
  public String makeOpName(String defaultName) {
    return prefix + (opName == null ? defaultName : opName);
  }

  /** Starts an operation. Generated code calls this. */
  public OperationBuilder opBuilder(OpDefinition definition, String defaultName) {
    return new OperationBuilder(env, definition, makeOpName(defaultName));
  }

  private static String checked(String name) {
    if (!NAME.matcher(name).matches()) {
      throw new IllegalArgumentException("the name '" + name + "' does not match " + NAME);
    }
    return name;
  }
}
