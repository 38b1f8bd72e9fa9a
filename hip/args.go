package hip

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/sim"
)

var le = binary.LittleEndian

// LocalMemory is the argument for an OpenCL __local pointer: how many bytes of LDS it points to.
type LocalMemory sim.Bytes

// ArgSize returns the bytes that the explicit arguments span.
func (k *Kernel) ArgSize() int {
	end := uint32(0)
	for i := range k.args {
		end = max(end, k.args[i].Offset+k.args[i].Size)
	}
	return int(end)
}

// pack lays out arguments in buffer, and adds the LDS of LocalMemory ones to shared.
func (k *Kernel) pack(buffer []byte, args []any, shared *sim.Bytes) ([]byte, error) {
	if !k.code.HasMetadata {
		return k.packBare(buffer, args)
	}
	if len(args) != len(k.args) {
		return buffer, fail(ErrInvalidValue, "%s takes %d arguments (%s), but got %d", k.name, len(k.args), k.signature(), len(args))
	}
	size := k.ArgSize()
	buffer = slices.Grow(buffer, size)[:size]
	clear(buffer)
	for i, value := range args {
		arg := &k.args[i]
		if n, ok := value.(LocalMemory); ok && arg.Kind == codeobject.DynamicSharedPointer && sim.Bytes(n) <= k.maxLDS() {
			static := sim.Bytes(k.code.Descriptor.GroupSegmentSize)
			at := (static + *shared).RoundUp(sim.Bytes(max(arg.PointeeAlign, 1)))
			*shared = at + sim.Bytes(n) - static
			putUint(buffer[arg.Offset:][:arg.Size], uint64(at))
		} else if arg.Kind == codeobject.DynamicSharedPointer {
			return buffer, fail(ErrInvalidValue, "argument %d of %s (%s): give it a LocalMemory of at most %v", i+1, k.name, describe(arg), k.maxLDS())
		} else if _, whole := value.(int); whole && slices.Contains([]string{"half", "float", "double"}, arg.TypeName) {
			return buffer, fail(ErrInvalidValue, "argument %d of %s (%s): got an integer", i+1, k.name, describe(arg))
		} else if err := put(buffer[arg.Offset:][:arg.Size], arg.Kind, value); err != nil {
			return buffer, fail(ErrInvalidValue, "argument %d of %s (%s): %w", i+1, k.name, describe(arg), err)
		}
	}
	return buffer, nil
}

// put writes one argument, which dst fits exactly.
func put(dst []byte, kind codeobject.ArgKind, value any) error {
	switch _, isBytes := value.([]byte); {
	case kind == codeobject.GlobalBuffer && !isBytes:
		if _, isPtr := value.(Ptr); !isPtr && value != nil {
			return fmt.Errorf("got %T, not a pointer to memory that the GPU can reach", value)
		}
	}
	bits := 8 * len(dst)
	switch v := value.(type) {
	case nil:
		return put(dst, kind, Ptr(0))
	case Ptr:
		if len(dst) != 8 {
			return errors.New("got a pointer")
		}
		le.PutUint64(dst, uint64(v))
	case LocalMemory:
		return errors.New("got LocalMemory, but it is not a __local pointer")
	case int:
		// Metadata seldom says whether an argument is signed, so either range will do.
		if bits == 0 || bits > 64 || bits < 64 && (v < -1<<(bits-1) || v >= 1<<bits) {
			return fmt.Errorf("the integer %d does not fit it", v)
		}
		putUint(dst, uint64(v))
	case uint:
		if bits > 64 || bits < 64 && v >= 1<<bits {
			return fmt.Errorf("the integer %d does not fit it", v)
		}
		putUint(dst, uint64(v))
	default:
		if size := binary.Size(value); size < 0 {
			return fmt.Errorf("got %T, which has no fixed size", value)
		} else if size != len(dst) {
			return fmt.Errorf("got %T of %d bytes", value, size)
		}
		_, err := binary.Encode(dst, le, value)
		return err
	}
	return nil
}

func putUint(dst []byte, v uint64) {
	var all [8]byte
	le.PutUint64(all[:], v)
	copy(dst, all[:])
}

// packBare lays out the arguments of a kernel that has no metadata. An int takes 4 bytes.
func (k *Kernel) packBare(buffer []byte, args []any) ([]byte, error) {
	for i, value := range args {
		size := max(binary.Size(value), 0)
		switch value.(type) {
		case nil:
			size = 8
		case int, uint:
			size = 4
		}
		at := int(sim.Bytes(len(buffer)).RoundUp(sim.Bytes(min(max(size&-size, 1), 8))))
		buffer = append(buffer, make([]byte, at+size-len(buffer))...)
		if err := put(buffer[at:], codeobject.ByValue, value); err != nil {
			return buffer, fail(ErrInvalidValue, "argument %d of %s: %w", i+1, k.name, err)
		}
	}
	return buffer, nil
}

func describe(arg *codeobject.Arg) string {
	what := fmt.Sprintf("%d bytes", arg.Size)
	switch arg.Kind {
	case codeobject.GlobalBuffer:
		what = "pointer"
	case codeobject.DynamicSharedPointer:
		what = "__local pointer"
	default:
	}
	return strings.TrimSpace(cmp.Or(arg.TypeName, what) + " " + arg.Name)
}

func (k *Kernel) signature() string {
	parts := make([]string, len(k.args))
	for i := range k.args {
		parts[i] = describe(&k.args[i])
	}
	return strings.Join(parts, ", ")
}
