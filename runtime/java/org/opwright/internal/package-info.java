/** What the runtime's packages share. None of it is public API, and any release may change it. */
package org.opwright.internal;
