package org.opwright.internal;

/** Converts between {@code float} and the 16-bit formats, rounding to nearest, ties to even. */
enum HalfFloat {
  FLOAT16(10),
  BFLOAT16(7);

  private static final int SIGN = 0x8000;

  private final int fractionBits;
  private final int infinity;
  private final int minExponent;

  HalfFloat(int fractionBits) {
    this.fractionBits = fractionBits;
    this.infinity = SIGN - (1 << fractionBits);
    this.minExponent = 2 - (1 << (14 - fractionBits));
  }

  float widen(short bits) {
    int magnitude = bits & (SIGN - 1);
    float value;
    if (magnitude >= infinity) {
      value = magnitude == infinity ? Float.POSITIVE_INFINITY : Float.NaN;
    } else {
      // Subnormal numbers and the smallest normal ones share an exponent.
      int steps = Math.max((magnitude >> fractionBits) - 1, 0);
      int significand = magnitude - (steps << fractionBits);
      value = Math.scalb((float) significand, minExponent + steps - fractionBits);
    }
    return bits < 0 ? -value : value;
  }

  short narrow(float value) {
    int sign = (Float.floatToRawIntBits(value) >>> 16) & SIGN;
    if (Float.isNaN(value)) {
      return (short) (sign | infinity | 1 << (fractionBits - 1));
    }
    int exponent = Math.max(Math.getExponent(value), minExponent);
    double significand = Math.rint(Math.scalb((double) Math.abs(value), fractionBits - exponent));
    // A significand that rounds up carries into the exponent, and from there to infinity.
    double magnitude = ((exponent - minExponent) << fractionBits) + significand;
    return (short) (sign | (int) Math.min(magnitude, infinity));
  }
}
