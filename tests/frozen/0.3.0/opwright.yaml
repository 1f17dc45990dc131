# generated/ is what version 0.3.0 wrote. Never regenerate it: it stands for code that people published.
name: series
java_package: com.example.series
runtime: installed
format: 1
targets: [python, java, cpp]
java: {top: true}
python: {top: true, fallback: true, results: tuple}
site: {title: Series, color: "#00796b", repository: "https://example.com/series"}
accepted_breaks:
  - {rule: op-removed, op: Lag, reason: Steps gives the same.}
