// Package testenv decides what a test does when an outside tool is absent.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// CI reports whether the tests run in continuous integration, where nothing may be skipped.
func CI() bool { return os.Getenv("CI") != "" }

// Need skips the test if err says that something it needs is absent, and fails it in CI.
func Need(t testing.TB, err error) {
	t.Helper()
	switch {
	case err == nil:
	case CI():
		t.Fatalf("CI must provide what this test needs: %v", err)
	default:
		t.Skipf("skipped: %v", err)
	}
}

// Tool returns the path of a program that the test needs.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	Need(t, err)
	return path
}
