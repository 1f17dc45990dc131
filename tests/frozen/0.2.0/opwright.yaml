# generated/ is what version 0.2.0 wrote. Never regenerate it: it stands for code that people published.
# bundled-python.tar.gz is the Python that it wrote with `runtime: bundled`, for tests of mixed versions.
name: newlib
java_package: com.example.newlib
runtime: installed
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
