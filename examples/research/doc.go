// Package research has one extension of each kind, a file each. docs/tutorial.md builds and sweeps them.
package research
