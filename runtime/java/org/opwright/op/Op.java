package org.opwright.op;

import org.opwright.ExecutionEnvironment;
import org.opwright.Operation;

/** A typed view of an operation. */
public interface Op {
  /** Returns the operation. */
  Operation op();

  /** Returns the graph or eager session that the operation belongs to. */
  default ExecutionEnvironment env() {
    return op().env();
  }
}
