package org.opwright.op.annotation;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Marks a factory method that {@code Ops} calls. */
@Documented
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.SOURCE)
public @interface Endpoint {
  /** Tells whether the method in {@code Ops} takes its description from the op's class. */
  boolean describeByClass() default false;
}
