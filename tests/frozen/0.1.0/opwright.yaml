# generated/ is what version 0.1.0 wrote. Never regenerate it: it stands for code that people published.
name: reach
java_package: com.example.reach
opaque_types:
  Box:
    class: reach_kernels:Box
    doc: Holds an array.
format: 1
targets: [python, java, cpp]
