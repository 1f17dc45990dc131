name: series
description: Two ops whose kernels are written in C.
runtime: bundled
java_package: com.example.series
