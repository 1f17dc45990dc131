package org.opwright.op.annotation;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Marks an op class that has a method in its project's {@code Ops}. */
@Documented
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.SOURCE)
public @interface Operator {
  /** Returns the dotted path of fields from {@code Ops} to the method, or nothing for none. */
  String group() default "";
}
