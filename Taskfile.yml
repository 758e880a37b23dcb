# Run a task with `go tool task NAME`, and list them with `go tool task`.
version: "3"

vars:
  GOLANGCI_LINT_VERSION: 2.12.2
  GOLANGCI_LINT: .tools/golangci-lint-{{.GOLANGCI_LINT_VERSION}}

tasks:
  default:
    silent: true
    cmds:
      - go tool task --list

  build:
    desc: Build bin/starload
    cmds:
      - go build -o bin/starload ./cmd/starload

  package:
    desc: Write an archive for this system to dist/, with the command, the manual and the examples
    deps: [build]
    vars:
      DIST: '{{.DIST | default "dist"}}'
      VERSION: {sh: git describe --tags --always 2>/dev/null || echo devel}
      NAME: starload_{{.VERSION}}_{{OS}}_{{ARCH}}
    cmds:
      - mkdir -p "{{.DIST}}/{{.NAME}}"
      - defer: rm -rf "{{.DIST}}/{{.NAME}}"
      - cp bin/starload "{{.DIST}}/{{.NAME}}"
      - tar -cf - --exclude '*.duckdb*' --exclude __pycache__ README.md CHANGELOG.md docs pipelines | tar -xf - -C "{{.DIST}}/{{.NAME}}"
      - tar -czf "{{.DIST}}/{{.NAME}}.tar.gz" -C "{{.DIST}}" "{{.NAME}}"

  docs:
    desc: Regenerate docs/settings.md from the settings' declarations
    deps: [build]
    cmds:
      - STARLOAD_PLUGIN_PATH= bin/starload schema --markdown > docs/settings.md

  # The lint task runs vet.
  test:
    desc: Run every test, against real servers; flags for go test follow --
    deps: [services:up]
    cmds:
      - go test -count=1 -vet=off ./... {{.CLI_ARGS}}

  test:long:
    desc: Hold the engine to its model over many more random histories, a Kafka stream through fifty kills and three workers through 180 faults, from new seeds
    deps: [services:up]
    cmds:
      - go test -count=1 -timeout=0 ./integration/history -rapid.checks=1000 -rapid.seed=0 {{.CLI_ARGS}}
      - go test -count=1 -timeout=0 ./integration/workers -run Chaos -chaos.rounds=30 -chaos.seed=0
      - go test -count=1 -timeout=0 ./integration/authoring -run AnyTables -drafts=1000
      - go test -count=1 -timeout=0 ./integration/kafka -run NoFactIsLost -kills=50 -seed=0

  # The next two compile everything again, which goes faster without optimization.
  test:race:
    desc: Run the engine, the plugin host and the parallel readers under the race detector
    deps: [services:up]
    cmds:
      - go test -race -vet=off -gcflags='all=-N -l' ./core/host ./plugins/format ./plugins/lookup/... ./plugins/source/file {{.CLI_ARGS}}
      - go test -race -vet=off -gcflags='all=-N -l' ./integration/history -run 'AnyOrder|Replica|Aggregates' -rapid.checks=1 {{.CLI_ARGS}}

  test:nocgo:
    desc: Check that the command builds without a C compiler, and then says that it has no DuckDB
    cmds:
      - CGO_ENABLED=0 go build -gcflags='all=-N -l' -ldflags=-w -o bin/starload-nocgo ./cmd/starload
      - bin/starload-nocgo run pipelines/retail/pipeline.yaml 2>&1 | grep 'DuckDB is not in this binary'

  bench:
    desc: Time Starload beside its peers; flags and workloads follow --, and `-- -help` lists them
    silent: true
    cmds:
      - |
        servers=$(go run ./integration/services/ctl up)
        eval "$servers"
        go run ./integration/bench {{.CLI_ARGS}}

  lint:
    desc: Lint all code, check which folders import which, and test the Python SDK
    deps: [golangci-lint]
    cmds:
      - '{{.GOLANGCI_LINT}}/bin/golangci-lint run ./...'
      - sdk/python/check

  golangci-lint:
    internal: true
    status:
      - test -x {{.GOLANGCI_LINT}}/bin/golangci-lint
    cmds:
      # Fetching a build saves some minutes of compiling.
      - |
        if command -v micromamba >/dev/null; then
          micromamba create --quiet --yes --prefix "$PWD/{{.GOLANGCI_LINT}}" --override-channels --channel conda-forge golangci-lint={{.GOLANGCI_LINT_VERSION}}
        else
          GOBIN="$PWD/{{.GOLANGCI_LINT}}/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v{{.GOLANGCI_LINT_VERSION}}
        fi

  proto:
    desc: Regenerate the Go and Python code of the plugin protocol
    cmds:
      - sdk/wire/generate

  services:up:
    desc: Start private servers for the tests, except those named in STARLOAD_TEST_ variables
    silent: true
    cmds:
      - go run ./integration/services/ctl up

  services:down:
    desc: Stop the private servers and delete their data
    silent: true
    cmds:
      - go run ./integration/services/ctl down
