name: classic
description: Java classes in the style of TensorFlow 1.x, from templates of the project's own.
java_package: com.example.classic
targets:
  python: {}
  classic:
    templates: templates
