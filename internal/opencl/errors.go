package opencl

import (
	"errors"
	"fmt"

	"github.com/gfxsim/gfxsim/hip"
)

// Code is a cl_int result. It is an error, to be the target of errors.Is.
type Code int32

// The codes that gfxsim returns.
const (
	Success                   Code = 0
	ErrDeviceNotFound         Code = -1
	ErrCompilerNotAvailable   Code = -3
	ErrAllocationFailure      Code = -4
	ErrOutOfResources         Code = -5
	ErrNoProfilingInfo        Code = -7
	ErrCopyOverlap            Code = -8
	ErrBuildFailure           Code = -11
	ErrMisalignedSubBuffer    Code = -13
	ErrFailedDependency       Code = -14
	ErrCompileFailure         Code = -15
	ErrLinkFailure            Code = -17
	ErrNoArgInfo              Code = -19
	ErrInvalidValue           Code = -30
	ErrInvalidDeviceType      Code = -31
	ErrInvalidPlatform        Code = -32
	ErrInvalidDevice          Code = -33
	ErrInvalidContext         Code = -34
	ErrInvalidQueueProperties Code = -35
	ErrInvalidQueue           Code = -36
	ErrInvalidHostPtr         Code = -37
	ErrInvalidBuffer          Code = -38
	ErrInvalidSampler         Code = -41
	ErrInvalidBinary          Code = -42
	ErrInvalidBuildOptions    Code = -43
	ErrInvalidProgram         Code = -44
	ErrInvalidExecutable      Code = -45
	ErrInvalidKernelName      Code = -46
	ErrInvalidKernel          Code = -48
	ErrInvalidArgIndex        Code = -49
	ErrInvalidArgValue        Code = -50
	ErrInvalidArgSize         Code = -51
	ErrInvalidKernelArgs      Code = -52
	ErrInvalidWorkDimension   Code = -53
	ErrInvalidWorkGroupSize   Code = -54
	ErrInvalidWorkItemSize    Code = -55
	ErrInvalidGlobalOffset    Code = -56
	ErrInvalidWaitList        Code = -57
	ErrInvalidEvent           Code = -58
	ErrInvalidOperation       Code = -59
	ErrInvalidBufferSize      Code = -61
	ErrInvalidGlobalWorkSize  Code = -63
	ErrInvalidProperty        Code = -64
	ErrInvalidCompilerOptions Code = -66
	ErrInvalidLinkerOptions   Code = -67
)

func (c Code) Error() string { return fmt.Sprint("OpenCL error ", int32(c)) }

// Because returns the code with its cause.
func (c Code) Because(format string, args ...any) error {
	return fmt.Errorf("%w: %w", c, fmt.Errorf(format, args...))
}

// CodeOf returns the code of an error from this package: Success for nil.
func CodeOf(err error) Code {
	if err == nil {
		return Success
	}
	if code, ok := errors.AsType[Code](err); ok {
		return code
	}
	if errors.Is(err, hip.ErrOutOfMemory) {
		return ErrAllocationFailure
	}
	return ErrOutOfResources
}
