package org.opwright;

/** The Python package behind a project's classes. Generated code makes one for each project. */
public final class OpLibrary {
  /** Holds the constants and placeholders, which never reach the worker as ops. */
  static final OpLibrary BUILT_IN = new OpLibrary("");

  final String pythonPackage;
  final String interfaces;

  /** Empty if it is not known. */
  final String version;

  /**
   * Describes a project.
   *
   * @param interfaces the lines that the worker checks its ops against, in any number of pieces
   */
  public OpLibrary(String pythonPackage, String... interfaces) {
    this.pythonPackage = pythonPackage;
    this.interfaces = String.join("", interfaces).strip();
    this.version = "";
  }

  private OpLibrary(OpLibrary library, String version) {
    this.pythonPackage = library.pythonPackage;
    this.interfaces = library.interfaces;
    this.version = version;
  }

  /** Returns this library, with the version of the project that it was generated from. */
  public OpLibrary withVersion(String version) {
    return new OpLibrary(this, version);
  }

  /** Starts the definition of one of its ops. */
  public OpDefinition.Builder define(String opName) {
    return new OpDefinition.Builder(this, opName);
  }
}
