package services

import (
	"path/filepath"
	"testing"
)

// Chromium returns the browser's executable, which it installs if there is none.
func Chromium(t testing.TB) string {
	t.Helper()
	browser := software{program: "chromium", debian: "chromium", conda: "chromium"}
	dir, err := browser.programs()
	if err != nil {
		t.Fatalf("this test needs Chromium: %v", err)
	}
	return filepath.Join(dir, browser.program)
}
