package org.opwright.types.family;

/** A tensor of real numbers, quantised ones included. */
public interface TNumber extends TType {}
