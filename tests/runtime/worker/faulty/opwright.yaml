name: faulty
java_package: com.example.faulty
targets: [python, cpp]
opaque_types: {Bag: {class: "builtins:list"}}
