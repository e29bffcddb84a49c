version: "2"

linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, revive, unparam]
  exclusions:
    presets: [std-error-handling] # Close, Flush, Remove and printing
  settings:
    misspell:
      ignore-rules: [cancelled]
    depguard:
      # Imports point one way: cmd → services → pkg → contracts.
      rules:
        contracts:
          files: ["**/contracts/**"]
          deny:
            - {pkg: github.com/millrace-etl/millrace/pkg, desc: contracts import nothing of Millrace's}
        below-cmd:
          files: ["**/contracts/**", "**/pkg/**", "**/services/**"]
          deny:
            - {pkg: github.com/millrace-etl/millrace/services, desc: only cmd imports a service}
            - {pkg: github.com/millrace-etl/millrace/cmd, desc: nothing imports cmd}
        product:
          files: ["$all", "!**/e2e/**"]
          deny:
            - {pkg: github.com/millrace-etl/millrace/e2e, desc: the product does not import its test servers}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
