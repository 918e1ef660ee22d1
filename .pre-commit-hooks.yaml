- id: lndl
  name: lndl lint
  description: Check LNDL files, and the LNDL examples in Markdown. Add `--fix` to repair them.
  entry: lndl lint --force-exclude
  language: python
  files: \.(lndl|md|markdown|mdx)$
  require_serial: true
