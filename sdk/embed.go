package sdk

import "embed"

// Files is the source of the Go and Python SDKs, which `starload plugins new` copies into a project so that it builds
// against the very SDK of the binary that made it. A program that does not mention Files does not carry them.
//
//go:embed *.go */*.go wire/plugin.proto
//go:embed python/pyproject.toml python/src/starload/*.py* python/src/starload/py.typed python/src/starload/_wire/*.py*
var Files embed.FS
