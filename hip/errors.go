package hip

import (
	"errors"
	"fmt"
)

// Code is a hipError_t. It is an error, to be the target of errors.Is.
type Code int32

// The codes that gfxsim returns, with HIP's numbers.
const (
	Success                      Code = 0
	ErrInvalidValue              Code = 1
	ErrOutOfMemory               Code = 2
	ErrNotInitialized            Code = 3
	ErrDeinitialized             Code = 4
	ErrInvalidConfiguration      Code = 9
	ErrInvalidPitchValue         Code = 12
	ErrInvalidSymbol             Code = 13
	ErrInvalidDevicePointer      Code = 17
	ErrInvalidMemcpyDirection    Code = 21
	ErrMissingConfiguration      Code = 52
	ErrInvalidDeviceFunction     Code = 98
	ErrNoDevice                  Code = 100
	ErrInvalidDevice             Code = 101
	ErrInvalidImage              Code = 200
	ErrInvalidContext            Code = 201
	ErrNoBinaryForGPU            Code = 209
	ErrUnsupportedLimit          Code = 215
	ErrContextAlreadyInUse       Code = 216
	ErrPeerAccessUnsupported     Code = 217
	ErrFileNotFound              Code = 301
	ErrOperatingSystem           Code = 304
	ErrInvalidHandle             Code = 400
	ErrIllegalState              Code = 401
	ErrNotFound                  Code = 500
	ErrNotReady                  Code = 600
	ErrIllegalAddress            Code = 700
	ErrLaunchOutOfResources      Code = 701
	ErrLaunchTimeOut             Code = 702
	ErrPeerAccessAlreadyEnabled  Code = 704
	ErrPeerAccessNotEnabled      Code = 705
	ErrContextIsDestroyed        Code = 709
	ErrAssert                    Code = 710
	ErrHostMemoryRegistered      Code = 712
	ErrHostMemoryNotRegistered   Code = 713
	ErrLaunchFailure             Code = 719
	ErrCooperativeLaunchTooLarge Code = 720
	ErrNotSupported              Code = 801
	ErrCaptureUnsupported        Code = 900
	ErrCaptureInvalidated        Code = 901
	ErrCaptureMerge              Code = 902
	ErrCaptureUnmatched          Code = 903
	ErrCaptureUnjoined           Code = 904
	ErrCaptureIsolation          Code = 905
	ErrCaptureImplicit           Code = 906
	ErrCapturedEvent             Code = 907
	ErrCaptureWrongThread        Code = 908
	ErrGraphExecUpdateFailure    Code = 910
	ErrUnknown                   Code = 999
)

func (c Code) known() Code {
	if _, ok := codeTexts[c]; ok {
		return c
	}
	return ErrUnknown
}

// Error returns HIP's name for the code, as hipGetErrorName does.
func (c Code) Error() string { return codeTexts[c.known()].name }

// Meaning describes the code, as hipGetErrorString does.
func (c Code) Meaning() string { return codeTexts[c.known()].meaning }

// Error is a failed call.
type Error struct {
	Code Code
	Call string // such as "hipMalloc"
	Err  error  // the cause
}

func (e *Error) Error() string {
	if e.Call == "" {
		return fmt.Sprintf("%v: %v", e.Code, e.Err)
	}
	return fmt.Sprintf("%s: %v: %v", e.Call, e.Code, e.Err)
}

// Unwrap returns the code and the cause.
func (e *Error) Unwrap() []error { return []error{e.Code, e.Err} }

func fail(code Code, format string, args ...any) error {
	return &Error{Code: code, Err: fmt.Errorf(format, args...)}
}

// Because returns the code as an *Error with its cause, for a layer that translates another API onto this one.
func (c Code) Because(format string, args ...any) error { return fail(c, format, args...) }

// CodeOf returns the code of an error from this package: Success for nil.
func CodeOf(err error) Code {
	if err == nil {
		return Success
	}
	if code, ok := errors.AsType[Code](err); ok {
		return code
	}
	return ErrUnknown
}

// Stopped reports whether err says that the GPU faulted, or that a wait met a
// deadlock, the time limit or an interrupt. Other errors refuse a call's input.
func Stopped(err error) bool {
	code := CodeOf(err)
	failed := code == ErrLaunchFailure && !errors.Is(err, errLaunchBounds)
	return failed || code == ErrIllegalAddress || code == ErrLaunchTimeOut || code == ErrAssert
}
