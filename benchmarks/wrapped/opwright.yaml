name: wrapped
java_package: com.example.wrapped
runtime: bundled
targets: [python]
python: {top: true}
