package hip

import (
	"errors"
	"regexp"
	"strings"

	"github.com/gfxsim/gfxsim/sim"
)

// Warn adds to the run's warnings, for a layer that translates another API onto this one.
func (r *Runtime) Warn(kind sim.WarningKind, format string, args ...any) {
	r.lock()
	defer r.unlock()
	r.component.Warn(kind, format, args...)
}

// failedCall is a function and a code with which it has failed.
type failedCall struct {
	function string
	code     Code
}

// hostAddress matches what differs from run to run in the cause of an error.
var hostAddress = regexp.MustCompile(`0x[0-9a-f]{9,}`)

// warnOfFailure warns of the first failure of the current call with each code. A fault has its own report.
func (r *Runtime) warnOfFailure(err error) {
	failed := failedCall{r.call.Function, CodeOf(err)}
	if r.closed || r.options.ErrorsChecked || Stopped(err) || failed.isAnswer() || r.failedCalls[failed] {
		return
	}
	if r.failedCalls == nil {
		r.failedCalls = map[failedCall]bool{}
	}
	r.failedCalls[failed] = true
	why, _, _ := strings.Cut(cause(err).Error(), "\n")
	why = hostAddress.ReplaceAllString(why, "ADDRESS")
	switch {
	case errors.Is(err, ErrNotSupported):
		r.component.Warn(sim.WarnUnsupported, "%s is not supported: %s", failed.function, why)
	case failed.code == ErrUnknown: // another API's, whose own code is in the cause
		r.component.Warn(sim.WarnFailedCall, "%s failed: %s", failed.function, why)
	default:
		r.component.Warn(sim.WarnFailedCall, "%s failed with %v: %s", failed.function, failed.code, why)
	}
}

// isAnswer reports whether the failure is the call's way of saying no, so that no work is missing.
func (f failedCall) isAnswer() bool {
	switch f.code {
	case ErrNotReady, ErrPeerAccessAlreadyEnabled, ErrPeerAccessNotEnabled, ErrGraphExecUpdateFailure:
		return true
	case ErrNotSupported:
		return false
	}
	switch f.function {
	case "hipPointerGetAttribute", "hipPointerGetAttributes", "hipMemGetAddressRange", "hipHostGetFlags", // is this memory known?
		"clGetDeviceIDs", "clCreateContextFromType", "clGetDeviceInfo", "clGetPlatformInfo": // is there such a device, or such an extension?
		return true
	}
	return false
}
