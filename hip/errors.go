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
	ErrPeerAccessUnsupported     Code = 217
	ErrFileNotFound              Code = 301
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
	ErrCaptureImplicit           Code = 906
	ErrCapturedEvent             Code = 907
	ErrGraphExecUpdateFailure    Code = 910
	ErrUnknown                   Code = 999
)

var codeTexts = map[Code]struct{ name, meaning string }{
	Success:                      {"hipSuccess", "no error"},
	ErrInvalidValue:              {"hipErrorInvalidValue", "invalid argument"},
	ErrOutOfMemory:               {"hipErrorOutOfMemory", "out of memory"},
	ErrNotInitialized:            {"hipErrorNotInitialized", "initialization error"},
	ErrDeinitialized:             {"hipErrorDeinitialized", "the runtime is closed"},
	ErrInvalidConfiguration:      {"hipErrorInvalidConfiguration", "invalid configuration argument"},
	ErrInvalidPitchValue:         {"hipErrorInvalidPitchValue", "invalid pitch argument"},
	ErrInvalidSymbol:             {"hipErrorInvalidSymbol", "invalid device symbol"},
	ErrInvalidDevicePointer:      {"hipErrorInvalidDevicePointer", "invalid device pointer"},
	ErrInvalidMemcpyDirection:    {"hipErrorInvalidMemcpyDirection", "invalid copy direction"},
	ErrMissingConfiguration:      {"hipErrorMissingConfiguration", "the launch was not configured"},
	ErrInvalidDeviceFunction:     {"hipErrorInvalidDeviceFunction", "invalid device function"},
	ErrNoDevice:                  {"hipErrorNoDevice", "no device is visible"},
	ErrInvalidDevice:             {"hipErrorInvalidDevice", "invalid device ordinal"},
	ErrInvalidImage:              {"hipErrorInvalidImage", "invalid code object"},
	ErrInvalidContext:            {"hipErrorInvalidContext", "invalid device context"},
	ErrNoBinaryForGPU:            {"hipErrorNoBinaryForGpu", "no code object fits the device"},
	ErrUnsupportedLimit:          {"hipErrorUnsupportedLimit", "unsupported limit"},
	ErrPeerAccessUnsupported:     {"hipErrorPeerAccessUnsupported", "these devices cannot be peers"},
	ErrFileNotFound:              {"hipErrorFileNotFound", "file not found"},
	ErrInvalidHandle:             {"hipErrorInvalidHandle", "invalid resource handle"},
	ErrIllegalState:              {"hipErrorIllegalState", "not allowed in the present state"},
	ErrNotFound:                  {"hipErrorNotFound", "named symbol not found"},
	ErrNotReady:                  {"hipErrorNotReady", "device not ready"},
	ErrIllegalAddress:            {"hipErrorIllegalAddress", "illegal memory access"},
	ErrLaunchOutOfResources:      {"hipErrorLaunchOutOfResources", "too many resources requested for launch"},
	ErrLaunchTimeOut:             {"hipErrorLaunchTimeOut", "the launch timed out"},
	ErrPeerAccessAlreadyEnabled:  {"hipErrorPeerAccessAlreadyEnabled", "peer access is already enabled"},
	ErrPeerAccessNotEnabled:      {"hipErrorPeerAccessNotEnabled", "peer access is not enabled"},
	ErrContextIsDestroyed:        {"hipErrorContextIsDestroyed", "the context is destroyed"},
	ErrAssert:                    {"hipErrorAssert", "device-side assert triggered"},
	ErrHostMemoryRegistered:      {"hipErrorHostMemoryAlreadyRegistered", "the memory is already registered"},
	ErrHostMemoryNotRegistered:   {"hipErrorHostMemoryNotRegistered", "the memory is not registered"},
	ErrLaunchFailure:             {"hipErrorLaunchFailure", "launch failure"},
	ErrCooperativeLaunchTooLarge: {"hipErrorCooperativeLaunchTooLarge", "too many blocks in cooperative launch"},
	ErrNotSupported:              {"hipErrorNotSupported", "operation not supported"},
	ErrCaptureUnsupported:        {"hipErrorStreamCaptureUnsupported", "not allowed while the stream is capturing"},
	ErrCaptureInvalidated:        {"hipErrorStreamCaptureInvalidated", "an earlier error ended the capture"},
	ErrCaptureMerge:              {"hipErrorStreamCaptureMerge", "two captures would merge"},
	ErrCaptureUnmatched:          {"hipErrorStreamCaptureUnmatched", "the capture did not begin in this stream"},
	ErrCaptureUnjoined:           {"hipErrorStreamCaptureUnjoined", "a captured stream was not joined"},
	ErrCaptureImplicit:           {"hipErrorStreamCaptureImplicit", "the null stream would depend on a capturing stream"},
	ErrCapturedEvent:             {"hipErrorCapturedEvent", "the event was last recorded in a capturing stream"},
	ErrGraphExecUpdateFailure:    {"hipErrorGraphExecUpdateFailure", "the graphs differ in shape"},
	ErrUnknown:                   {"hipErrorUnknown", "unknown error"},
}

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
	return code == ErrIllegalAddress || code == ErrLaunchTimeOut || code == ErrAssert || code == ErrLaunchFailure
}
