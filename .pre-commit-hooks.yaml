- id: lndl
  name: lndl lint
  description: Check LNDL files, and the LNDL examples in Markdown. Add `--fix` to repair them.
  entry: lndl lint --force-exclude
  language: python
  files: \.(lndl|md|markdown|mdx)$
  require_serial: true
- id: lndl-embedded
  name: lndl lint (embedded examples)
  description: Check the LNDL examples in Python, YAML, TOML, JSON, notebooks and templates.
  entry: lndl lint --force-exclude --embedded
  language: python
  files: \.(py|ya?ml|toml|json|ipynb|j2|jinja2?|tmpl|tpl|template|prompty?|mustache|hbs|txt)$
  require_serial: true
