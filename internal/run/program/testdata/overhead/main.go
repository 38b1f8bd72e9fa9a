// Command overhead makes the calls of overhead.hip in Go: overhead PROGRAM OUT LAUNCHES GROUPS WAIT.
package main

import (
	"context"
	"log"
	"os"
	"strconv"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/run/session"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	launches, groups, wait := must(strconv.Atoi(os.Args[3])), must(strconv.Atoi(os.Args[4])), os.Args[5] == "1"
	settings := session.Settings{Machine: "mi210", Out: os.Args[2]}
	s := must(session.Open(context.Background(), must(settings.Config()), settings, session.Subject{Command: os.Args}))
	rt := s.Runtime
	scale := must(must(rt.LoadModuleFile(os.Args[1])).Kernel("scale"))
	var x hip.Ptr
	if groups > 1 {
		x = must(rt.Malloc(hip.SizeOf[float32](groups * 64)))
	}
	for range launches {
		check(rt.Launch(scale, hip.LaunchConfig{Grid: hip.Dim3{X: groups}, Block: hip.Dim3{X: 64}}, x, float32(2)))
		if wait {
			check(rt.DeviceSynchronize())
		}
	}
	must(s.Close(rt.DeviceSynchronize()))
}
