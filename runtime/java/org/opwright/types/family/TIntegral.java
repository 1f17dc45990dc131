package org.opwright.types.family;

/** A tensor of integers. */
public interface TIntegral extends TNumber {}
