version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - misspell
    - revive
    - rowserrcheck
    - unconvert
    - unparam
  settings:
    revive:
      rules:
        - name: exported
          arguments: [disable-stuttering-check]
  exclusions:
    presets:
      - std-error-handling # unchecked Close, Flush, Fprint and os.Remove

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
