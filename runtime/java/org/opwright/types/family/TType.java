package org.opwright.types.family;

import org.opwright.Tensor;

/** The bound of every tensor class, and so of an operand's type parameter. */
public interface TType extends Tensor {}
