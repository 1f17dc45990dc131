package com.example.classic;

import org.opwright.ExecutionEnvironment;
import org.opwright.OpDefinition;
import org.opwright.OperationBuilder;
import org.opwright.op.core.Constant;
import org.opwright.types.family.TType;

/** The graph or eager session that ops go into. */
public final class Scope {
  private final org.opwright.op.Scope scope;

  public Scope(ExecutionEnvironment environment) {
    scope = environment.baseScope();
  }

  /** Returns a constant, whose elements must be of this type. */
  public <T> Output<T> constant(TType tensor, Class<T> type) {
    return new Output<>(Constant.create(scope, tensor).output().expect(PrimitiveOp.dtype(type)));
  }

  public OperationBuilder opBuilder(OpDefinition definition, String name) {
    return scope.opBuilder(definition, name);
  }
}
