# generated/ is what version 0.2.0 wrote. Never regenerate it: it stands for code that people published.
name: newlib
java_package: com.example.newlib
runtime: bundled
pure: true
python:
  top: true
  scalars: numpy
  absent: omit
  errors: unchanged
  docstrings: numpydoc
  exports:
    KDTree: scipy.spatial:KDTree
    linalg.LinAlgError: numpy.linalg:LinAlgError
format: 1
targets: [python, java, cpp]
