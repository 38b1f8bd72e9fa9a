package codeobject_test

//go:generate go run github.com/gfxsim/gfxsim/internal/toolchain/bundle testdata
