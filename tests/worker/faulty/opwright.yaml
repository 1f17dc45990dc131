name: faulty
java_package: com.example.faulty
targets: [python, cpp]
