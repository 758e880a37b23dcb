version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    depguard:
      rules:
        sdk:
          files: ["${base-path}/sdk/**"]
          deny:
            - {pkg: github.com/starload/starload/core, desc: the SDK imports no other folder}
            - {pkg: github.com/starload/starload/plugins, desc: the SDK imports no other folder}
        core:
          files: ["${base-path}/core/**"]
          deny:
            - {pkg: github.com/starload/starload/plugins, desc: the engine knows plugins only by their contracts}
            - {pkg: database/sql, desc: the engine holds no SQL}
            - {pkg: github.com/jackc, desc: the engine holds no SQL}
            - {pkg: github.com/duckdb, desc: the engine holds no SQL}
            - {pkg: github.com/segmentio/kafka-go, desc: the engine knows no broker}
        plugins:
          files: ["${base-path}/plugins/**", "${base-path}/pipelines/**"]
          deny:
            - {pkg: github.com/starload/starload/core, desc: a built-in uses only what an outside plugin can}
        top:
          files: ["${base-path}/sdk/**", "${base-path}/core/**", "${base-path}/plugins/**"]
          deny:
            - {pkg: github.com/starload/starload/cmd, desc: nothing below the command imports it}
            - {pkg: github.com/starload/starload/integration, desc: tests that need servers live in integration/}
  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      # A method that keeps an interface's contract is documented on the interface.
      - {linters: [revive], text: "exported method .* should have comment"}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/starload/starload]
