// Package dirty tells whether memory has been written, by any thread or system call, without reading it.
//
// It needs Linux 6.7, and userfaultfd, which containers often forbid. Without them [Guard] reports false.
package dirty
