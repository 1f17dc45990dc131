package org.opwright;

import java.util.List;
import org.opwright.ndarray.Shape;

/** A call that has been made. It keeps no input, so that a chain of calls can be collected. */
final class EagerOperation extends Operation {
  EagerOperation(EagerSession session, String name, Node node, List<List<Value>> values) {
    super(session, name, node, values);
  }

  @Override
  void inferShapes() {
    for (int index = 0; index < numOutputs(); index++) {
      if (output(index).value == null) {
        output(index).shape = Shape.unknown();
      }
    }
  }
}
